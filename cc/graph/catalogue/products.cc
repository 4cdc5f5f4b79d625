#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/ops/depthwise/depthwise.h"
#include "cc/ops/gemm/matmul.h"

namespace kernels::graph::op {
namespace {

Shape BatchOf(const Operand& matrices) { return matrices.shape.Axes(0, matrices.shape.rank() - 2); }

size_t DepthOf(const Step& step) {
  return step.input().shape.FromInnermost(kMatMul.Of(step).a ? 1 : 0);
}

ops::OperatorPtr PrepareMatMul(const Step& step, const Weights& weights) {
  const Operand& out = step.output();
  // The batches of an empty output may multiply to anything.
  if (out.count() == 0) return ops::PrepareMatMul({}, {}, {});
  const Shape a_batch = BatchOf(step.input(0));
  const Shape b_batch = BatchOf(step.input(1));
  const Transposed transposed = kMatMul.Of(step);
  return ops::PrepareMatMul({.dtype = out.dtype,
                             .rows = static_cast<size_t>(out.shape.FromInnermost(1)),
                             .depth = DepthOf(step),
                             .columns = static_cast<size_t>(out.shape.FromInnermost(0)),
                             .transpose_a = transposed.a,
                             .transpose_b = transposed.b,
                             .batches = LoopNest<2>::Broadcast(BatchOf(out), {a_batch, b_batch}),
                             .a_matrices = static_cast<size_t>(a_batch.count()),
                             .b_matrices = static_cast<size_t>(b_batch.count())},
                            weights, ExpressionOf(step));
}

Channels ColumnsOf(const Step& step) {
  return {.count = static_cast<size_t>(step.output().shape.back()),
          .stride = 1,
          .weight_stride = kMatMul.Of(step).b ? DepthOf(step) : 1,
          .taps = 1};
}

ops::Convolution ConvolutionOf(const Step& step) { return kConvolution.Of(step); }

Channels OutputChannelsOf(const Step& step) {
  const ops::Convolution conv = ConvolutionOf(step);
  return {
      .count = conv.out_channels,
      .stride = conv.layout == Layout::kNhwc ? 1 : static_cast<size_t>(conv.window.out_pixels()),
      .weight_stride = 1,
      .taps = conv.taps()};
}

Channels InputChannelsOf(const Step& step) {
  const ops::Convolution conv = ConvolutionOf(step);
  return {.count = conv.in_channels,
          .stride = conv.layout == Layout::kNhwc ? 1 : static_cast<size_t>(conv.window.in_pixels()),
          .weight_stride = conv.groups == 1 ? conv.out_channels : 0,
          .taps = conv.taps()};
}

ops::Depthwise DepthwiseOf(const Step& step) {
  const ops::Convolution conv = ConvolutionOf(step);
  return {conv.layout, static_cast<int32_t>(conv.batch), static_cast<int32_t>(conv.in_channels),
          static_cast<int32_t>(conv.groups > 0 ? conv.group_outputs() : 0), conv.window};
}

ops::OperatorPtr PrepareConvolution(const Step& step, const Weights& filter) {
  return ops::PrepareConvolution(ConvolutionOf(step), filter, ExpressionOf(step));
}

ops::OperatorPtr PrepareTransposed(const Step& step, const Weights& filter) {
  return ops::PrepareConvolutionInputGradient(ConvolutionOf(step), filter, ExpressionOf(step));
}

ops::OperatorPtr PrepareFilterGradient(const Step& step, const Weights& /*none*/) {
  return ops::PrepareConvolutionFilterGradient(ConvolutionOf(step));
}

ops::OperatorPtr PrepareDepthwise(const Step& step, const Weights& filter) {
  return ops::PrepareDepthwise(DepthwiseOf(step), filter, ExpressionOf(step));
}

ops::OperatorPtr PrepareDepthwiseInputGradient(const Step& step, const Weights& filter) {
  return ops::PrepareDepthwiseInputGradient(DepthwiseOf(step), filter);
}

ops::OperatorPtr PrepareDepthwiseFilterGradient(const Step& step, const Weights& /*none*/) {
  return ops::PrepareDepthwiseFilterGradient(DepthwiseOf(step));
}

}  // namespace

constexpr OpWith<Transposed> kMatMul{
    {.name = "MatMul", .prepare = PrepareMatMul, .has_weights = true, .channels = ColumnsOf}};

constexpr OpWith<ops::Convolution> kConvolution{{.name = "Convolution",
                                                 .prepare = PrepareConvolution,
                                                 .has_weights = true,
                                                 .channels = OutputChannelsOf,
                                                 .convolves = true}};

constexpr OpWith<ops::Convolution> kConvolutionInputGradient{{.name = "ConvolutionInputGradient",
                                                              .prepare = PrepareTransposed,
                                                              .has_weights = true,
                                                              .channels = InputChannelsOf}};

constexpr OpWith<ops::Convolution> kConvolutionFilterGradient{
    {"ConvolutionFilterGradient", PrepareFilterGradient}};

constexpr OpWith<ops::Convolution> kDepthwise{{.name = "Depthwise",
                                               .prepare = PrepareDepthwise,
                                               .has_weights = true,
                                               .channels = OutputChannelsOf,
                                               .convolves = true}};

constexpr OpWith<ops::Convolution> kDepthwiseInputGradient{
    {.name = "DepthwiseInputGradient",
     .prepare = PrepareDepthwiseInputGradient,
     .has_weights = true}};

constexpr OpWith<ops::Convolution> kDepthwiseFilterGradient{
    {"DepthwiseFilterGradient", PrepareDepthwiseFilterGradient}};

}  // namespace kernels::graph::op
