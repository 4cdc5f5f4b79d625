#include "cc/api/convolution.h"

#include "cc/api/support/convolve.h"

namespace kernels::api {
namespace {

// A filter that has a whole fraction of the usual size is a grouped one.
int32_t GroupsOf(const TensorArgument& filter, const Conv2DGeometry& geometry) {
  const auto& [layout, batch, in_channels, out_channels, window] = geometry;
  const int64_t per_input = SaturatingProduct(window.filter_h, window.filter_w, out_channels);
  const int64_t inputs = per_input > 0 ? filter.count() / per_input : 0;
  if (inputs == 0 || in_channels == 0 || in_channels % inputs != 0) return 1;
  const auto groups = static_cast<int32_t>(in_channels / inputs);
  return out_channels % groups == 0 ? groups : 1;
}

// The tensors are those with the shapes of the input, the filter and the output.
Status RequireTensors(const TensorArgument& input, const TensorArgument& filter,
                      const TensorArgument& output, const Conv2DGeometry& geometry,
                      DType filter_dtype = DType::kFloat32) {
  const auto& [layout, batch, in_channels, out_channels, window] = geometry;
  const int32_t groups = GroupsOf(filter, geometry);
  REQUIRE_TENSOR(input, DType::kFloat32, batch, window.in_h, window.in_w, in_channels);
  REQUIRE_TENSOR(filter, filter_dtype, window.filter_h, window.filter_w, in_channels / groups,
                 out_channels);
  REQUIRE_TENSOR(output, DType::kFloat32, batch, window.out_h, window.out_w, out_channels);
  return Status::kOk;
}

Status RequireTensors(const TensorArgument& input, const TensorArgument& filter,
                      const TensorArgument& output, const Conv3DGeometry& geometry,
                      DType dtype = DType::kFloat32, DType filter_dtype = DType::kFloat32) {
  const auto& [batch, in_channels, out_channels, window] = geometry;
  REQUIRE_TENSOR(input, dtype, batch, window.in_d, window.in_h, window.in_w, in_channels);
  REQUIRE_TENSOR(filter, filter_dtype, window.filter_d, window.filter_h, window.filter_w,
                 in_channels, out_channels);
  REQUIRE_TENSOR(output, dtype, batch, window.out_d, window.out_h, window.out_w, out_channels);
  return Status::kOk;
}

template <typename Geometry>
ops::Convolution Plain(const Geometry& geometry) {
  return {.batch = static_cast<size_t>(geometry.batch),
          .in_channels = static_cast<size_t>(geometry.in_channels),
          .out_channels = static_cast<size_t>(geometry.out_channels),
          .window = geometry.window.AsWindow()};
}

ops::Convolution Plain(const Conv2DGeometry& geometry, const TensorArgument& filter) {
  ops::Convolution conv = Plain(geometry);
  conv.layout = geometry.layout;
  conv.groups = GroupsOf(filter, geometry);
  return conv;
}

}  // namespace

Status Conv2D(Input x, Input filter, Output out, const Conv2DGeometry& geometry) {
  return FusedConv2D(x, filter, {nullptr, "bias"}, {nullptr, "slopes"}, out, geometry, {});
}

Status FusedConv2D(Input x, Input filter, OptionalInput bias, OptionalInput slopes, Output out,
                   const Conv2DGeometry& geometry, const FusionAttributes& fusion) {
  RETURN_IF_ERROR(RequireTensors(x, filter, out, geometry, DTypeFor(filter, DType::kFloat32)));
  return Convolve(op::kConvolution, Plain(geometry, filter), x, filter, {bias, slopes, fusion},
                  out);
}

Status Conv2DBackpropInput(Input dy, Input filter, Output grad, const Conv2DGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(grad, filter, dy, geometry));
  return ConvolveTransposed(op::kConvolutionInputGradient, Plain(geometry, filter), dy, filter,
                            grad);
}

Status Conv2DBackpropFilter(Input x, Input dy, Output grad, const Conv2DGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(x, grad, dy, geometry));
  return Correlate(op::kConvolutionFilterGradient, Plain(geometry, grad), x, dy, grad);
}

Status Conv3D(Input x, Input filter, Output out, const Conv3DGeometry& geometry) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  RETURN_IF_ERROR(RequireTensors(x, filter, out, geometry, x.dtype(), DTypeFor(filter, x.dtype())));
  ops::Convolution conv = Plain(geometry);
  conv.dtype = x.dtype();
  return Convolve(op::kConvolution, conv, x, filter, {}, out);
}

Status Conv3DBackpropInputV2(Input dy, Input filter, Output grad, const Conv3DGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(grad, filter, dy, geometry));
  return ConvolveTransposed(op::kConvolutionInputGradient, Plain(geometry), dy, filter, grad);
}

Status Conv3DBackpropFilterV2(Input x, Input dy, Output grad, const Conv3DGeometry& geometry) {
  RETURN_IF_ERROR(RequireTensors(x, grad, dy, geometry));
  return Correlate(op::kConvolutionFilterGradient, Plain(geometry), x, dy, grad);
}

}  // namespace kernels::api
