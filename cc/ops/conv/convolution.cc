// Deals with empty tensors and with channels-first layout, and chooses the algorithm.
#include "cc/ops/conv/convolution.h"

#include <array>
#include <utility>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/conv/channels_last.h"
#include "cc/ops/depthwise/depthwise.h"
#include "cc/ops/direct/direct.h"
#include "cc/ops/gemm/matmul.h"
#include "cc/ops/window/merge_axes.h"

namespace kernels::ops {
namespace {

using conv::Forward;

Images InputOf(const Convolution& conv) {
  return {conv.layout, conv.batch, static_cast<size_t>(conv.window.in_pixels()), conv.in_channels};
}

Images OutputOf(const Convolution& conv) {
  return {conv.layout, conv.batch, static_cast<size_t>(conv.window.out_pixels()),
          conv.out_channels};
}

// What the algorithms take.
Convolution Simplified(Convolution conv) {
  conv.layout = Layout::kNhwc;
  conv.window = WithThinColumnsMerged(conv.window, 1);
  return conv;
}

// Each result is a sum of no terms, which leaves only the fusion.
OperatorPtr PrepareEmptySums(DType dtype, size_t rows, size_t columns, const Fusion& fusion) {
  return PrepareMatMul({.dtype = dtype, .rows = rows, .depth = 0, .columns = columns}, {}, fusion);
}

bool IsDepthwise(const Convolution& conv) {
  return conv.groups > 1 && conv.group_inputs() == 1 && conv.window.is_planar();
}

// Vectors along the output channels would be mostly empty, so they run along the image's rows.
bool FiltersOneChannel(const Convolution& conv) {
  const WindowAxis& columns = conv.window.columns;
  return conv.in_channels == 1 && conv.out_channels < simd::kLanes && conv.window.is_planar() &&
         columns.stride <= 2 && columns.out >= 4 * simd::kLanes;
}

Depthwise AsDepthwise(const Convolution& conv) {
  return {Layout::kNhwc, static_cast<int32_t>(conv.batch), static_cast<int32_t>(conv.groups),
          static_cast<int32_t>(conv.group_outputs()), conv.window};
}

Cycles CostAsDepthwise(const Forward& conv) {
  if (conv.reversed || !(IsDepthwise(conv) || FiltersOneChannel(conv))) return kUnfit;
  return CostOfDepthwise(AsDepthwise(conv));
}

OperatorPtr PrepareAsDepthwise(const Forward& conv, Weights filter, const Fusion& fusion) {
  COUNT_PATH("conv/as depthwise");
  return PrepareDepthwise(AsDepthwise(conv), filter, fusion);
}

MatMul AsMatMul(const Forward& conv) {
  return {.rows = conv.out_pixels(),
          .depth = conv.in_channels,
          .columns = conv.out_channels,
          .transpose_b = conv.reversed};
}

Cycles CostOfPointwise(const Forward& conv) {
  if (conv.groups > 1 || !conv.window.EveryAxis(IsPointwise)) return kUnfit;
  return CostOfMatMul(AsMatMul(conv));
}

OperatorPtr PreparePointwise(const Forward& conv, Weights filter, const Fusion& fusion) {
  COUNT_PATH("conv/pointwise");
  return PrepareMatMul(AsMatMul(conv), filter, fusion);
}

Cycles CostOfWalk(const Forward& conv) { return conv.reversed ? kUnfit : CostOfDirect(conv); }

OperatorPtr PrepareWalk(const Forward& conv, Weights /*filter*/, const Fusion& fusion) {
  COUNT_PATH("conv/direct");
  return PrepareDirect(conv, fusion);
}

using ForwardCandidate = Candidate<Forward, decltype(conv::PrepareIndirect)>;
constexpr auto kForwardCandidates = std::to_array<ForwardCandidate>({
    {Path::kPointwise, CostOfPointwise, PreparePointwise},
    {Path::kAsDepthwise, CostAsDepthwise, PrepareAsDepthwise},
    {Path::kWinograd, conv::CostOfWinogradSquares, conv::PrepareWinogradSquares},
    {Path::kWinogradLines, conv::CostOfWinogradLines, conv::PrepareWinogradLines},
    {Path::kDirectConvolution, CostOfWalk, PrepareWalk},
    {Path::kIndirect, conv::CostOfIndirect, conv::PrepareIndirect},
});

OperatorPtr PrepareForward(const Forward& conv, Weights filter, const Fusion& fusion) {
  if (conv.dtype == DType::kInt32) return PrepareDirect(conv, fusion);
  // Only a GEMM takes weights of another dtype.
  if (filter.dtype != DType::kFloat32) {
    const bool is_pointwise = CostOfPointwise(conv) != kUnfit;
    return (is_pointwise ? PreparePointwise : conv::PrepareIndirect)(conv, filter, fusion);
  }
  return Cheapest(kForwardCandidates, conv)->prepare(conv, filter, fusion);
}

// At stride 1 the input gradient is itself a convolution. But seen from that side, a window that is
// mostly outside `dy` would mostly multiply padding.
bool IsWorthReversing(const WindowAxis& axis) {
  return axis.stride == 1 && axis.pad >= 0 && axis.pad < axis.span() && axis.span() <= axis.out &&
         axis.in <= axis.out + axis.span();
}

Forward Reversed(Convolution conv) {
  std::swap(conv.in_channels, conv.out_channels);
  for (WindowAxis* axis : {&conv.window.planes, &conv.window.rows, &conv.window.columns}) {
    std::swap(axis->in, axis->out);
    axis->pad = axis->span() - 1 - axis->pad;
  }
  return {conv, /*reversed=*/true};
}

Cycles CostOfReversed(const Convolution& conv) {
  if (!conv.window.EveryAxis(IsWorthReversing)) return kUnfit;
  return Cheapest(kForwardCandidates, Reversed(conv)).cost;
}

OperatorPtr PrepareReversed(const Convolution& conv, Weights filter, const Fusion& fusion) {
  COUNT_PATH("conv/reversed");
  return PrepareForward(Reversed(conv), filter, fusion);
}

using InputGradientCandidate = Candidate<Convolution, decltype(conv::PrepareTransposed)>;
constexpr auto kInputGradientCandidates = std::to_array<InputGradientCandidate>({
    {Path::kReversed, CostOfReversed, PrepareReversed},
    {Path::kCol2im, conv::CostOfCol2im, conv::PrepareCol2im},
    {Path::kTransposed, conv::CostOfTransposed, conv::PrepareTransposed},
});

using FilterGradientCandidate = Candidate<Convolution, decltype(conv::PrepareFilterGradient)>;
constexpr auto kFilterGradientCandidates = std::to_array<FilterGradientCandidate>({
    {Path::kDirectFilterGradient, conv::CostOfDirectFilterGradient,
     conv::PrepareDirectFilterGradient},
    {Path::kFilterGradient, conv::CostOfFilterGradient, conv::PrepareFilterGradient},
});

}  // namespace

OperatorPtr PrepareConvolution(const Convolution& conv, Weights filter, const Fusion& fusion) {
  DCHECK(conv.in_channels % conv.groups == 0 && conv.out_channels % conv.groups == 0);
  if (conv.output_empty()) return MakeOperator([](const Arguments&) {});
  const auto prepare = [&](const Fusion& fused) {
    if (!conv.input_empty()) return PrepareForward({Simplified(conv)}, filter, fused);
    return PrepareEmptySums(conv.dtype, conv.out_pixels(), conv.out_channels, fused);
  };
  if (conv.layout == Layout::kNhwc) return prepare(fusion);
  return WithChannelsLast(prepare({}), {InputOf(conv), {}}, OutputOf(conv), fusion);
}

OperatorPtr PrepareConvolutionInputGradient(const Convolution& conv, Weights filter,
                                            const Fusion& fusion) {
  DCHECK(conv.dtype == DType::kFloat32);
  if (conv.input_empty()) return MakeOperator([](const Arguments&) {});
  const Convolution simple = Simplified(conv);
  const auto prepare = [&](const Fusion& fused) {
    if (conv.output_empty()) {
      return PrepareEmptySums(conv.dtype, conv.in_pixels(), conv.in_channels, fused);
    }
    if (IsDepthwise(simple)) return PrepareDepthwiseInputGradient(AsDepthwise(simple), filter);
    return Cheapest(kInputGradientCandidates, simple)->prepare(simple, filter, fused);
  };
  // The depthwise gradient takes no fusion, so it too has that applied afterwards.
  if (conv.layout == Layout::kNhwc && !IsDepthwise(simple)) return prepare(fusion);
  return WithChannelsLast(prepare({}), {OutputOf(conv), {}}, InputOf(conv), fusion);
}

OperatorPtr PrepareConvolutionFilterGradient(const Convolution& conv) {
  DCHECK(conv.dtype == DType::kFloat32);
  if (conv.input_empty() || conv.output_empty()) {
    return PrepareEmptySums(conv.dtype, conv.patch_size(), conv.out_channels, {});
  }
  const Convolution simple = Simplified(conv);
  OperatorPtr gradient = IsDepthwise(simple)
                             ? PrepareDepthwiseFilterGradient(AsDepthwise(simple))
                             : Cheapest(kFilterGradientCandidates, simple)->prepare(simple);
  if (conv.layout == Layout::kNhwc) return gradient;
  return WithChannelsLast(std::move(gradient), {InputOf(conv), OutputOf(conv)}, {}, {});
}

}  // namespace kernels::ops
