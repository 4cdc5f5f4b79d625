#include "cc/api/depthwise.h"

#include <array>

#include "cc/api/support/product.h"
#include "cc/ops/depthwise/depthwise.h"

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

ops::Depthwise Plain(const DepthwiseGeometry& geometry) {
  return {geometry.layout, geometry.batch, geometry.channels, geometry.multiplier,
          geometry.window.AsWindow()};
}

}  // namespace

Status DepthwiseConv2dNative(Input x, Input filter, Output out, const DepthwiseGeometry& geometry) {
  return FusedDepthwiseConv2D(x, filter, {nullptr, "bias"}, {nullptr, "slopes"}, out, geometry, {});
}

Status FusedDepthwiseConv2D(Input x, Input filter, OptionalInput bias, OptionalInput slopes,
                            Output out, const DepthwiseGeometry& geometry,
                            const FusionAttributes& fusion) {
  RETURN_IF_ERROR(RequireTensors(x, filter, out, geometry));
  const ops::Depthwise depthwise = Plain(geometry);
  const bool channels_last = geometry.layout == Layout::kNhwc;
  const Window2D& window = geometry.window;
  const auto out_shape =
      channels_last
          ? std::array{geometry.batch, window.out_h, window.out_w, depthwise.out_channels()}
          : std::array{geometry.batch, depthwise.out_channels(), window.out_h, window.out_w};
  ops::Fusion checked;
  RETURN_IF_ERROR(ReadFusion(bias, slopes, fusion, Shape(out_shape), checked));
  const auto prepare = [depthwise](size_t images, const Window& window, Weights weights,
                                   const ops::Fusion& fusion) {
    ops::Depthwise rewritten = depthwise;
    rewritten.batch = static_cast<int32_t>(images);
    rewritten.window = window;
    return ops::PrepareDepthwise(rewritten, weights, fusion);
  };
  return ExecuteProduct(ShapeOfSliding(geometry.layout, geometry.batch, geometry.channels,
                                       depthwise.out_channels(), depthwise.window),
                        prepare, {x, filter, bias, slopes}, checked, out);
}

Status DepthwiseConv2dNativeBackpropInput(Input dy, Input filter, Output grad,
                                          const DepthwiseGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(grad, filter, dy, geometry));
  const auto prepare = [depthwise = Plain(geometry)](size_t, const Window&, Weights weights,
                                                     const ops::Fusion&) {
    return ops::PrepareDepthwiseInputGradient(depthwise, weights);
  };
  return ExecuteProduct({}, prepare, {dy, filter}, {}, grad);
}

Status DepthwiseConv2dNativeBackpropFilter(Input x, Input dy, Output grad,
                                           const DepthwiseGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(x, grad, dy, geometry));
  return Execute(ops::PrepareDepthwiseFilterGradient(Plain(geometry)), {x, dy}, {grad});
}

}  // namespace kernels::api
