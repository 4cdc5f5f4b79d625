// Deals with empty tensors and with channels-first layout, and chooses the algorithm.
#include "cc/ops/conv/convolution.h"

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/conv/channels_last.h"
#include "cc/ops/conv/direct.h"
#include "cc/ops/depthwise/depthwise.h"
#include "cc/ops/gemm/matmul.h"
#include "cc/ops/window/merge_axes.h"
#include "cc/runtime/paths.h"

namespace kernels::ops {
namespace {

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

OperatorPtr ChooseForward(const conv::Forward& conv, Weights filter, const Fusion& fusion) {
  if (conv.groups == 1 && conv.window.EveryAxis(IsPointwise)) {
    COUNT_PATH("conv/pointwise");
    return PrepareMatMul({.dtype = conv.dtype,
                          .rows = conv.out_pixels(),
                          .depth = conv.in_channels,
                          .columns = conv.out_channels,
                          .transpose_b = conv.reversed},
                         filter, fusion);
  }
  if (conv.dtype == DType::kInt32) return conv::PrepareDirect(conv, fusion);
  if (filter.dtype != DType::kFloat32) return conv::PrepareIndirect(conv, filter, fusion);
  if (!conv.reversed && (IsDepthwise(conv) || FiltersOneChannel(conv))) {
    return PrepareDepthwise(AsDepthwise(conv), filter, fusion);
  }
  if (Allows(Path::kWinograd) && conv::WinogradPays(conv)) {
    return conv::PrepareWinograd(conv, filter, fusion);
  }
  if (!conv.reversed && conv::CostOfDirect(conv) < conv::CostOfIndirect(conv)) {
    return conv::PrepareDirect(conv, fusion);
  }
  if (conv::XnnpackPays(conv, filter)) return conv::PrepareXnnpack(conv, filter, fusion);
  return conv::PrepareIndirect(conv, filter, fusion);
}

// At stride 1 the input gradient is itself a convolution. But seen from that side, a window that is
// mostly outside `dy` would mostly multiply padding.
bool IsWorthReversing(const WindowAxis& axis) {
  return axis.stride == 1 && axis.pad >= 0 && axis.pad < axis.span() && axis.span() <= axis.out &&
         axis.in <= axis.out + axis.span();
}

conv::Forward Reversed(Convolution conv) {
  std::swap(conv.in_channels, conv.out_channels);
  for (WindowAxis* axis : {&conv.window.planes, &conv.window.rows, &conv.window.columns}) {
    std::swap(axis->in, axis->out);
    axis->pad = axis->span() - 1 - axis->pad;
  }
  return {conv, /*reversed=*/true};
}

OperatorPtr ChooseTransposed(const Convolution& conv, Weights filter, const Fusion& fusion) {
  const bool reverses = conv.window.EveryAxis(IsWorthReversing);
  const float cost =
      reverses ? conv::CostOfIndirect(Reversed(conv)) * conv.in_pixels() / conv.out_pixels()
               : conv::CostOfTransposed(conv);
  if (conv.groups == 1 && !conv.window.EveryAxis(IsPointwise) && conv::CostOfCol2im(conv) < cost) {
    return conv::PrepareCol2im(conv, filter, fusion);
  }
  return reverses ? ChooseForward(Reversed(conv), filter, fusion)
                  : conv::PrepareTransposed(conv, filter, fusion);
}

OperatorPtr ChooseFilterGradient(const Convolution& conv) {
  if (IsDepthwise(conv)) return PrepareDepthwiseFilterGradient(AsDepthwise(conv));
  const bool direct =
      conv.groups == 1 && conv::CostOfDirectFilterGradient(conv) < conv::CostOfFilterGradient(conv);
  return direct ? conv::PrepareDirectFilterGradient(conv) : conv::PrepareFilterGradient(conv);
}

}  // namespace

OperatorPtr PrepareConvolution(const Convolution& conv, Weights filter, const Fusion& fusion) {
  DCHECK(conv.in_channels % conv.groups == 0 && conv.out_channels % conv.groups == 0);
  if (conv.output_empty()) return MakeOperator([](const Arguments&) {});
  const auto prepare = [&](const Fusion& fused) {
    if (!conv.input_empty()) return ChooseForward({Simplified(conv)}, filter, fused);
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
    return ChooseTransposed(simple, filter, fused);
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
  OperatorPtr gradient = ChooseFilterGradient(Simplified(conv));
  if (conv.layout == Layout::kNhwc) return gradient;
  return WithChannelsLast(std::move(gradient), {InputOf(conv), OutputOf(conv)}, {}, {});
}

}  // namespace kernels::ops
