#include "cc/api/convolution.h"

#include <array>

#include "cc/ops/conv/convolution.h"

namespace kernels::api {
namespace {

// The tensors are those with the shapes of the input, the filter and the output.
Status RequireTensors(const TensorArgument& input, const TensorArgument& filter,
                      const TensorArgument& output, const Conv2DGeometry& geometry) {
  const auto& [layout, batch, in_channels, out_channels, window] = geometry;
  REQUIRE_TENSOR(input, DType::kFloat32, batch, window.in_h, window.in_w, in_channels);
  REQUIRE_TENSOR(filter, DType::kFloat32, window.filter_h, window.filter_w, in_channels,
                 out_channels);
  REQUIRE_TENSOR(output, DType::kFloat32, batch, window.out_h, window.out_w, out_channels);
  return Status::kOk;
}

Status RequireTensors(const TensorArgument& input, const TensorArgument& filter,
                      const TensorArgument& output, const Conv3DGeometry& geometry,
                      DType dtype = DType::kFloat32) {
  const auto& [batch, in_channels, out_channels, window] = geometry;
  REQUIRE_TENSOR(input, dtype, batch, window.in_d, window.in_h, window.in_w, in_channels);
  REQUIRE_TENSOR(filter, dtype, window.filter_d, window.filter_h, window.filter_w, in_channels,
                 out_channels);
  REQUIRE_TENSOR(output, dtype, batch, window.out_d, window.out_h, window.out_w, out_channels);
  return Status::kOk;
}

template <typename Geometry>
ops::Convolution Plain(const Geometry& geometry, const WindowAxis& planes) {
  return {static_cast<size_t>(geometry.batch),
          static_cast<size_t>(geometry.in_channels),
          static_cast<size_t>(geometry.out_channels),
          planes,
          geometry.window.rows(),
          geometry.window.columns()};
}

ops::Convolution Plain(const Conv2DGeometry& geometry) {
  return Plain(geometry, ops::Convolution::kSinglePlane);
}

ops::Convolution Plain(const Conv3DGeometry& geometry) {
  return Plain(geometry, geometry.window.planes());
}

ops::Weights WeightsOf(Input filter) { return {filter.data(), &filter.tensor()}; }

}  // namespace

Status Conv2D(Input x, Input filter, Output out, const Conv2DGeometry& geometry) {
  return FusedConv2D(x, filter, {nullptr, "bias"}, {nullptr, "slopes"}, out, geometry, {});
}

Status FusedConv2D(Input x, Input filter, OptionalInput bias, OptionalInput slopes, Output out,
                   const Conv2DGeometry& geometry, const FusionAttributes& fusion) {
  RETURN_IF_ERROR(RequireTensors(x, filter, out, geometry));
  const auto& [layout, batch, in_channels, out_channels, window] = geometry;
  const bool channels_last = layout == Layout::kNhwc;
  const auto out_shape = channels_last
                             ? std::array{batch, window.out_h, window.out_w, out_channels}
                             : std::array{batch, out_channels, window.out_h, window.out_w};
  ops::Fusion checked;
  RETURN_IF_ERROR(
      ReadFusion(bias, slopes, fusion, Shape(out_shape), channels_last ? 0 : 2, checked));
  return ops::Convolve(Plain(geometry), layout, DType::kFloat32, x.data(), WeightsOf(filter),
                       checked, out.data());
}

Status Conv2DBackpropInput(Input dy, Input filter, Output grad, const Conv2DGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(grad, filter, dy, geometry));
  return ops::ConvolutionInputGradient(Plain(geometry), geometry.layout, dy.data(),
                                       WeightsOf(filter), grad.data());
}

Status Conv2DBackpropFilter(Input x, Input dy, Output grad, const Conv2DGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(x, grad, dy, geometry));
  return ops::ConvolutionFilterGradient(Plain(geometry), geometry.layout, x.data(), dy.data(),
                                        grad.data());
}

Status Conv3D(Input x, Input filter, Output out, const Conv3DGeometry& geometry) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  RETURN_IF_ERROR(RequireTensors(x, filter, out, geometry, x.dtype()));
  return ops::Convolve(Plain(geometry), Layout::kNhwc, x.dtype(), x.data(), WeightsOf(filter), {},
                       out.data());
}

Status Conv3DBackpropInputV2(Input dy, Input filter, Output grad, const Conv3DGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(grad, filter, dy, geometry));
  return ops::ConvolutionInputGradient(Plain(geometry), Layout::kNhwc, dy.data(), WeightsOf(filter),
                                       grad.data());
}

Status Conv3DBackpropFilterV2(Input x, Input dy, Output grad, const Conv3DGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(x, grad, dy, geometry));
  return ops::ConvolutionFilterGradient(Plain(geometry), Layout::kNhwc, x.data(), dy.data(),
                                        grad.data());
}

}  // namespace kernels::api
