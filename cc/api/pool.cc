#include "cc/api/pool.h"

#include <limits>

#include "cc/ops/pool/pool.h"

namespace kernels::api {
namespace {

using ops::Pooling;

Pooling PoolingOf(Size batch, Size channels, const Window2D& window) {
  constexpr WindowAxis kOnePlane{.in = 1, .out = 1, .filter = 1, .stride = 1, .dilation = 1};
  return {batch, channels, kOnePlane, window.rows(), window.columns()};
}

Pooling PoolingOf(Size batch, Size channels, const Window3D& window) {
  return {batch, channels, window.planes(), window.rows(), window.columns()};
}

Status RequireUnpooled(const TensorArgument& tensor, DType dtype, const Pooling& pooling) {
  const auto& [batch, channels, planes, rows, columns] = pooling;
  return tensor.Require(dtype, "batch, in_d, in_h, in_w, channels",
                        {batch, planes.in, rows.in, columns.in, channels});
}

Status RequirePooled(const TensorArgument& tensor, DType dtype, const Pooling& pooling) {
  const auto& [batch, channels, planes, rows, columns] = pooling;
  return tensor.Require(dtype, "batch, out_d, out_h, out_w, channels",
                        {batch, planes.out, rows.out, columns.out, channels});
}

Status RequireMaxArguments(Input x, Output out, const Pooling& pooling) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  RETURN_IF_ERROR(RequireUnpooled(x, x.dtype(), pooling));
  return RequirePooled(out, x.dtype(), pooling);
}

Status Max(Input x, Output out, const Pooling& pooling) {
  RETURN_IF_ERROR(RequireMaxArguments(x, out, pooling));
  return x.dtype() == DType::kInt32 ? ops::MaxPool(pooling, x.data<int32_t>(), out.data<int32_t>())
                                    : ops::MaxPool(pooling, x.data(), out.data());
}

Status Average(Input x, Output out, const Pooling& pooling, float empty) {
  RETURN_IF_ERROR(RequireUnpooled(x, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequirePooled(out, DType::kFloat32, pooling));
  return ops::AveragePool(pooling, x.data(), empty, out.data());
}

Status MaxGradient(Input x, Input dy, Output dx, const Pooling& pooling, ops::Tie tie) {
  RETURN_IF_ERROR(RequireUnpooled(x, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequirePooled(dy, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequireUnpooled(dx, DType::kFloat32, pooling));
  return ops::MaxPoolGradient(pooling, x.data(), dy.data(), tie, dx.data());
}

Status AverageGradient(Input dy, Output dx, const Pooling& pooling) {
  RETURN_IF_ERROR(RequirePooled(dy, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequireUnpooled(dx, DType::kFloat32, pooling));
  return ops::AveragePoolGradient(pooling, dy.data(), dx.data());
}

}  // namespace

Status MaxPool(Input x, Output out, Size batch, Size channels, const Window2D& window) {
  return Max(x, out, PoolingOf(batch, channels, window));
}

Status MaxPool3D(Input x, Output out, Size batch, Size channels, const Window3D& window) {
  return Max(x, out, PoolingOf(batch, channels, window));
}

Status MaxPoolWithArgmax(Input x, Output out, Output indices, Size batch, Size channels,
                         const Window2D& window, Flag include_batch_in_index) {
  const Pooling pooling = PoolingOf(batch, channels, window);
  RETURN_IF_ERROR(RequireMaxArguments(x, out, pooling));
  RETURN_IF_ERROR(RequirePooled(indices, DType::kInt32, pooling));
  const auto run = [&]<typename T>(const T* values) {
    return ops::MaxPoolWithPositions(pooling, values, include_batch_in_index, out.data<T>(),
                                     indices.data<int32_t>());
  };
  return x.dtype() == DType::kInt32 ? run(x.data<int32_t>()) : run(x.data());
}

Status AvgPool(Input x, Output out, Size batch, Size channels, const Window2D& window) {
  return Average(x, out, PoolingOf(batch, channels, window),
                 std::numeric_limits<float>::quiet_NaN());
}

Status AvgPool3D(Input x, Output out, Size batch, Size channels, const Window3D& window) {
  return Average(x, out, PoolingOf(batch, channels, window), 0);
}

Status MaxPoolGrad(Input x, Input dy, Output dx, Size batch, Size channels,
                   const Window2D& window) {
  return MaxGradient(x, dy, dx, PoolingOf(batch, channels, window), ops::Tie::kFirst);
}

Status MaxPool3DGrad(Input x, Input dy, Output dx, Size batch, Size channels,
                     const Window3D& window) {
  return MaxGradient(x, dy, dx, PoolingOf(batch, channels, window), ops::Tie::kLast);
}

Status AvgPoolGrad(Input dy, Output dx, Size batch, Size channels, const Window2D& window) {
  return AverageGradient(dy, dx, PoolingOf(batch, channels, window));
}

Status AvgPool3DGrad(Input dy, Output dx, Size batch, Size channels, const Window3D& window) {
  return AverageGradient(dy, dx, PoolingOf(batch, channels, window));
}

}  // namespace kernels::api
