#include "cc/api/depthwise.h"

#include "cc/api/support/convolve.h"

namespace kernels::api {
namespace {

// The tensors are those with the shapes of the input, the filter and the output.
Status RequireTensors(const TensorArgument& input, const TensorArgument& filter,
                      const TensorArgument& output, const DepthwiseGeometry& geometry) {
  const auto& [layout, batch, channels, multiplier, window] = geometry;
  REQUIRE_TENSOR(input, DType::kFloat32, batch, window.in_h, window.in_w, channels);
  REQUIRE_TENSOR(filter, DType::kFloat32, window.filter_h, window.filter_w, channels, multiplier);
  REQUIRE_TENSOR(output, DType::kFloat32, batch, window.out_h, window.out_w, channels, multiplier);
  return Status::kOk;
}

// The filter's size bounds the product of the channels and the multiplier.
ops::Convolution Plain(const DepthwiseGeometry& geometry) {
  const size_t channels = geometry.channels;
  return {.layout = geometry.layout,
          .batch = static_cast<size_t>(geometry.batch),
          .in_channels = channels,
          .out_channels = channels * geometry.multiplier,
          .groups = channels,
          .window = geometry.window.AsWindow()};
}

}  // namespace

Status DepthwiseConv2dNative(Input x, Input filter, Output out, const DepthwiseGeometry& geometry) {
  return FusedDepthwiseConv2D(x, filter, {nullptr, "bias"}, {nullptr, "slopes"}, out, geometry, {});
}

Status FusedDepthwiseConv2D(Input x, Input filter, OptionalInput bias, OptionalInput slopes,
                            Output out, const DepthwiseGeometry& geometry,
                            const FusionAttributes& fusion) {
  RETURN_IF_ERROR(RequireTensors(x, filter, out, geometry));
  return Convolve(op::kDepthwise, Plain(geometry), x, filter, {bias, slopes, fusion}, out);
}

Status DepthwiseConv2dNativeBackpropInput(Input dy, Input filter, Output grad,
                                          const DepthwiseGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(grad, filter, dy, geometry));
  return ConvolveTransposed(op::kDepthwiseInputGradient, Plain(geometry), dy, filter, grad);
}

Status DepthwiseConv2dNativeBackpropFilter(Input x, Input dy, Output grad,
                                           const DepthwiseGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(x, grad, dy, geometry));
  return Correlate(op::kDepthwiseFilterGradient, Plain(geometry), x, dy, grad);
}

}  // namespace kernels::api
