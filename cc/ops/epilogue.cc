#include "cc/ops/epilogue.h"

#include "cc/base/loop_nest.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"

namespace kernels::ops {
namespace {

using simd::Splat;
using simd::Transform;
using Floats = simd::Vec<float>;

constexpr float kRelu6Limit = 6;

// Applies `op(x, operand)` in place. The operand's `step` is 1, or 0 to repeat one value.
template <typename Op>
void Combine(float* values, size_t count, const float* operand, ptrdiff_t step, const Op& op) {
  if (step != 0) return Transform(count, values, op, values, operand);
  const Floats repeated = *operand;
  Transform(count, values, [&](Floats x) { return op(x, repeated); }, values);
}

// `slopes` serves PReLU and, with a step of 0, leaky ReLU.
MICRO_KERNEL void ActivateRun(Activation activation, float* values, size_t count,
                              const float* slopes, ptrdiff_t slope_step) {
  const auto apply = [&](auto op) { Transform(count, values, op, values); };
  switch (activation) {
    case Activation::kLinear:
      return;
    case Activation::kRelu:
      return apply([](Floats x) { return simd::KeepGreater(x, Splat(0.0F)); });
    case Activation::kRelu6:
      return apply([](Floats x) { return simd::Clamp(x, Splat(0.0F), Splat(kRelu6Limit)); });
    case Activation::kPrelu:
    case Activation::kLeakyRelu:
      return Combine(values, count, slopes, slope_step,
                     [](Floats x, Floats slope) { return x < 0 ? x * slope : x; });
    case Activation::kSigmoid:
      return apply([](Floats x) { return simd::Sigmoid(x); });
    case Activation::kElu:
      return apply([](Floats x) { return simd::Elu(x); });
  }
}

bool IsPerChannel(const Fusion::Operand& operand, int32_t channel_axis) {
  return operand.data == nullptr ||
         operand.shape.count() == operand.shape.FromInnermost(channel_axis);
}

void SpreadOverChannels(const Fusion::Operand& operand, int32_t channels, float* out) {
  if (operand.data != nullptr && operand.shape.count() == channels) {
    simd::Copy(operand.data, channels, out);
  } else {
    simd::Fill(out, channels, operand.data != nullptr ? *operand.data : 0);
  }
}

}  // namespace

Status Epilogue::Prepare(const Fusion& fusion, int32_t channels) {
  const bool prelu = fusion.activation == Activation::kPrelu;
  const bool bias_in_tile = IsPerChannel(fusion.bias, fusion.channel_axis);
  const bool activation_in_tile =
      bias_in_tile && (!prelu || IsPerChannel(fusion.slopes, fusion.channel_axis));

  deferred_ = fusion;
  leakyrelu_alpha_ = fusion.leakyrelu_alpha;
  if (bias_in_tile) deferred_.bias = {};
  if (activation_in_tile) std::swap(activation_, deferred_.activation);
  if (activation_ == Activation::kRelu || activation_ == Activation::kRelu6) low_ = 0;
  if (activation_ == Activation::kRelu6) high_ = kRelu6Limit;
  activates_tiles_ = activation_ != Activation::kLinear && low_ != 0;

  RETURN_IF_ERROR(per_channel_.Allocate(int64_t{channels} * (prelu ? 2 : 1) + kBiasPadding));
  float* padding = per_channel_.data() + channels;
  SpreadOverChannels(bias_in_tile ? fusion.bias : Fusion::Operand{}, channels, per_channel_.data());
  simd::Fill(padding, kBiasPadding, 0);
  if (activation_ == Activation::kPrelu) {
    SpreadOverChannels(fusion.slopes, channels, padding + kBiasPadding);
    slopes_ = padding + kBiasPadding;
  }
  return Status::kOk;
}

void Epilogue::ActivateTile(float* tile, size_t pixels, size_t pixel_stride, int32_t first_channel,
                            int32_t channels) const {
  const float* slopes = slopes_ != nullptr ? slopes_ + first_channel : &leakyrelu_alpha_;
  const ptrdiff_t slope_step = slopes_ != nullptr && channels > 1 ? 1 : 0;
  if (slope_step == 0 && pixel_stride == static_cast<size_t>(channels)) {
    return ActivateRun(activation_, tile, pixels * channels, slopes, 0);
  }
  for (size_t pixel = 0; pixel < pixels; ++pixel) {
    ActivateRun(activation_, tile + pixel * pixel_stride, channels, slopes, slope_step);
  }
}

void Epilogue::Finish(float* out) const {
  const Fusion& fusion = deferred_;
  if (fusion.bias.data == nullptr && fusion.activation == Activation::kLinear) return;
  const Fusion::Operand slopes = fusion.activation == Activation::kPrelu
                                     ? fusion.slopes
                                     : Fusion::Operand{&leakyrelu_alpha_, {}};
  enum : uint8_t { kOut, kBias, kSlopes };
  const auto nest =
      LoopNest<3>::Broadcast(fusion.out_shape, {fusion.out_shape, fusion.bias.shape, slopes.shape});
  const auto& steps = nest.axis(0).strides;
  ParallelFor(nest.count(), 1, [&](size_t begin, size_t end, size_t) {
    nest.ForEachRun(begin, end, [&](const auto& at, size_t length) {
      if (fusion.bias.data != nullptr) {
        Combine(out + at[kOut], length, fusion.bias.data + at[kBias], steps[kBias],
                [](Floats x, Floats bias) { return x + bias; });
      }
      ActivateRun(fusion.activation, out + at[kOut], length, slopes.data + at[kSlopes],
                  steps[kSlopes]);
    });
  });
}

}  // namespace kernels::ops
