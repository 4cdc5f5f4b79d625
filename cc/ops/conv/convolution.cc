// Deals with empty tensors and with channels-first layout, so that the algorithms meet neither.
#include "cc/ops/conv/convolution.h"

#include "cc/ops/conv/forward.h"
#include "cc/ops/conv/gradients.h"
#include "cc/ops/copy/transpose.h"
#include "cc/ops/gemm/matmul.h"
#include "cc/runtime/memory.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

// Stands in for a batch of images, with its channels last.
class ChannelsLast {
 public:
  ChannelsLast(Layout layout, size_t batch, size_t pixels, size_t channels)
      : transposes_(layout == Layout::kNchw && pixels > 1 && channels > 1),
        batch_(batch),
        pixels_(pixels),
        channels_(channels) {}

  static ChannelsLast ForInput(const Convolution& conv, Layout layout) {
    return {layout, conv.batch, conv.in_pixels(), conv.in_channels};
  }
  static ChannelsLast ForOutput(const Convolution& conv, Layout layout) {
    return {layout, conv.batch, conv.out_pixels(), conv.out_channels};
  }

  // Points `images` at the values to read.
  Status Read(const float*& images) {
    if (!transposes_) return Status::kOk;
    RETURN_IF_ERROR(copy_.Allocate(batch_, pixels_, channels_));
    TransposeMatrices(images, batch_, channels_, pixels_, copy_.data());
    images = copy_.data();
    return Status::kOk;
  }

  // Has `compute` write the values, and brings them to `images`.
  Status Write(float* images, FunctionRef<Status(float*)> compute) {
    if (!transposes_) return compute(images);
    RETURN_IF_ERROR(copy_.Allocate(batch_, pixels_, channels_));
    RETURN_IF_ERROR(compute(copy_.data()));
    TransposeMatrices(copy_.data(), batch_, pixels_, channels_, images);
    return Status::kOk;
  }

 private:
  bool transposes_;
  size_t batch_;
  size_t pixels_;
  size_t channels_;
  Buffer<float> copy_;
};

}  // namespace

Status Convolve(const Convolution& conv, Layout layout, DType dtype, const float* x,
                const Weights& filter, const Fusion& fusion, float* out) {
  if (conv.out_count() == 0) return Status::kOk;
  Epilogue epilogue;
  RETURN_IF_ERROR(epilogue.Prepare(fusion, conv.out_channels));
  RETURN_IF_ERROR(ChannelsLast::ForOutput(conv, layout).Write(out, [&](float* result) {
    if (conv.in_count() == 0) {
      // Sums of nothing, which leave the bias.
      return MatMul({.a = x,
                     .b = filter,
                     .out = result,
                     .rows = conv.batch * conv.out_pixels(),
                     .depth = 0,
                     .columns = conv.out_channels},
                    epilogue);
    }
    ChannelsLast input = ChannelsLast::ForInput(conv, layout);
    RETURN_IF_ERROR(input.Read(x));
    return conv::Forward(conv, dtype, x, filter, epilogue, result);
  }));
  epilogue.Finish(out);
  return Status::kOk;
}

Status ConvolutionInputGradient(const Convolution& conv, Layout layout, const float* dy,
                                const Weights& filter, float* dx) {
  if (conv.in_count() == 0 || conv.out_count() == 0) {
    simd::Fill(dx, conv.in_count(), 0);
    return Status::kOk;
  }
  ChannelsLast output = ChannelsLast::ForOutput(conv, layout);
  RETURN_IF_ERROR(output.Read(dy));
  return ChannelsLast::ForInput(conv, layout).Write(dx, [&](float* result) {
    return conv::InputGradient(conv, dy, filter, result);
  });
}

Status ConvolutionFilterGradient(const Convolution& conv, Layout layout, const float* x,
                                 const float* dy, float* gradient) {
  if (conv.in_count() == 0 || conv.out_count() == 0) {
    simd::Fill(gradient, conv.patch_size() * conv.out_channels, 0);
    return Status::kOk;
  }
  ChannelsLast input = ChannelsLast::ForInput(conv, layout);
  ChannelsLast output = ChannelsLast::ForOutput(conv, layout);
  RETURN_IF_ERROR(input.Read(x));
  RETURN_IF_ERROR(output.Read(dy));
  return conv::FilterGradient(conv, x, dy, gradient);
}

}  // namespace kernels::ops
