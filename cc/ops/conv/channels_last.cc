#include "cc/ops/conv/channels_last.h"

#include <memory>
#include <utility>

#include "cc/ops/copy/transpose.h"
#include "cc/ops/nested_operator.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

// A batch of images, and the place of its copy with the channels last.
struct Transposed : Images {
  void Prepare(const Images& images, ScratchLayout& scratch) {
    Images::operator=(images);
    if (is_copied()) copy = scratch.Add<float>(batch, pixels, channels);
  }

  bool is_copied() const {
    return layout == Layout::kNchw && batch > 0 && pixels > 1 && channels > 1;
  }

  ScratchArray<float> copy;
};

class ChannelsLast final : public Operator {
 public:
  Status Prepare(OperatorPtr* op, const std::array<Images, 2>& inputs, const Images& output,
                 const Fusion& fusion) {
    for (size_t i = 0; i < inputs.size(); ++i) inputs_[i].Prepare(inputs[i], scratch());
    output_.Prepare(output, scratch());
    channel_stride_ = output.layout == Layout::kNchw ? output.pixels : 1;
    fuses_ = !fusion.instructions().empty();
    epilogue_.Prepare(fusion, output.channels, channel_stride_, /*takes_addend=*/false, scratch());
    return op_.Adopt(std::move(*op), scratch());
  }

  bool ReadsWeights() const override { return op_.ReadsWeights(); }

  void Run(const Arguments& arguments) const override {
    std::array<const void*, 2> inputs = {arguments.inputs[0], arguments.inputs[1]};
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Transposed& input = inputs_[i];
      if (!input.is_copied()) continue;
      float* copy = input.copy.In(arguments.scratch);
      TransposeMatrices(arguments.input(i), input.batch, input.channels, input.pixels, copy);
      inputs[i] = copy;
    }
    float* result = output_.is_copied() ? output_.copy.In(arguments.scratch) : arguments.output();
    op_.Run({inputs, std::array<void*, 1>{result}, arguments.scratch});
    if (output_.is_copied()) {
      TransposeMatrices(result, output_.batch, output_.pixels, output_.channels,
                        arguments.output());
    }
    if (fuses_) Fuse(arguments);
  }

 private:
  void Fuse(const Arguments& arguments) const {
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const size_t pixels = output_.batch * output_.pixels;
    const size_t length = channel_stride_;
    for (size_t run = 0; run < pixels * output_.channels / length; ++run) {
      const float bias = LoadBias(epilogue.bias(), run % output_.channels, 1)[0];
      const auto finish = [&](simd::Vec<float> sums) {
        return simd::Clamp(sums + bias, epilogue.low(), epilogue.high());
      };
      float* values = arguments.output() + run * length;
      simd::Transform(length, values, finish, values);
    }
    epilogue.FinishBlock(0, pixels, 0, output_.channels);
    epilogue.Finish();
  }

  std::array<Transposed, 2> inputs_;
  Transposed output_;
  size_t channel_stride_;
  bool fuses_;
  NestedOperator op_;
  Epilogue epilogue_;
};

}  // namespace

OperatorPtr WithChannelsLast(OperatorPtr op, const std::array<Images, 2>& inputs,
                             const Images& output, const Fusion& fusion) {
  return Prepare<ChannelsLast>(&op, inputs, output, fusion);
}

}  // namespace kernels::ops
