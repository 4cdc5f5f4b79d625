#include "cc/api/pool.h"

#include <limits>

#include "cc/api/support/execute.h"
#include "cc/ops/pool/pool.h"

namespace kernels::api {
namespace {

using ops::Pooling;

Status RequireUnpooled(const TensorArgument& tensor, DType dtype, const Pooling& pooling) {
  const auto& [planes, rows, columns] = pooling.window;
  return tensor.Require(dtype, "batch, in_d, in_h, in_w, channels",
                        {pooling.batch, planes.in, rows.in, columns.in, pooling.channels});
}

Status RequirePooled(const TensorArgument& tensor, DType dtype, const Pooling& pooling) {
  const auto& [planes, rows, columns] = pooling.window;
  return tensor.Require(dtype, "batch, out_d, out_h, out_w, channels",
                        {pooling.batch, planes.out, rows.out, columns.out, pooling.channels});
}

Status RequireMaxArguments(Input x, Output out, const Pooling& pooling) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  RETURN_IF_ERROR(RequireUnpooled(x, x.dtype(), pooling));
  return RequirePooled(out, x.dtype(), pooling);
}

Status Max(Input x, Output out, const Pooling& pooling) {
  RETURN_IF_ERROR(RequireMaxArguments(x, out, pooling));
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareMaxPool(pooling, x.dtype()), {x}, {out});
}

Status Average(Input x, Output out, const Pooling& pooling, float empty) {
  RETURN_IF_ERROR(RequireUnpooled(x, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequirePooled(out, DType::kFloat32, pooling));
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareAveragePool(pooling, empty), {x}, {out});
}

Status MaxGradient(Input x, Input dy, Output dx, const Pooling& pooling, ops::Tie tie) {
  RETURN_IF_ERROR(RequireUnpooled(x, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequirePooled(dy, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequireUnpooled(dx, DType::kFloat32, pooling));
  if (dx.count() == 0) return Status::kOk;
  return Execute(ops::PrepareMaxPoolGradient(pooling, tie), {x, dy}, {dx});
}

Status AverageGradient(Input dy, Output dx, const Pooling& pooling) {
  RETURN_IF_ERROR(RequirePooled(dy, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequireUnpooled(dx, DType::kFloat32, pooling));
  if (dx.count() == 0) return Status::kOk;
  return Execute(ops::PrepareAveragePoolGradient(pooling), {dy}, {dx});
}

}  // namespace

Status MaxPool(Input x, Output out, Size batch, Size channels, const Window2D& window) {
  return Max(x, out, {batch, channels, window.AsWindow()});
}

Status MaxPool3D(Input x, Output out, Size batch, Size channels, const Window3D& window) {
  return Max(x, out, {batch, channels, window.AsWindow()});
}

Status MaxPoolWithArgmax(Input x, Output out, Output indices, Size batch, Size channels,
                         const Window2D& window, Flag include_batch_in_index) {
  const Pooling pooling{batch, channels, window.AsWindow()};
  RETURN_IF_ERROR(RequireMaxArguments(x, out, pooling));
  RETURN_IF_ERROR(RequirePooled(indices, DType::kInt32, pooling));
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareMaxPoolWithPositions(pooling, x.dtype(), include_batch_in_index), {x},
                 {out, indices});
}

Status AvgPool(Input x, Output out, Size batch, Size channels, const Window2D& window) {
  return Average(x, out, {batch, channels, window.AsWindow()},
                 std::numeric_limits<float>::quiet_NaN());
}

Status AvgPool3D(Input x, Output out, Size batch, Size channels, const Window3D& window) {
  return Average(x, out, {batch, channels, window.AsWindow()}, 0);
}

Status MaxPoolGrad(Input x, Input dy, Output dx, Size batch, Size channels,
                   const Window2D& window) {
  return MaxGradient(x, dy, dx, {batch, channels, window.AsWindow()}, ops::Tie::kFirst);
}

Status MaxPool3DGrad(Input x, Input dy, Output dx, Size batch, Size channels,
                     const Window3D& window) {
  return MaxGradient(x, dy, dx, {batch, channels, window.AsWindow()}, ops::Tie::kLast);
}

Status AvgPoolGrad(Input dy, Output dx, Size batch, Size channels, const Window2D& window) {
  return AverageGradient(dy, dx, {batch, channels, window.AsWindow()});
}

Status AvgPool3DGrad(Input dy, Output dx, Size batch, Size channels, const Window3D& window) {
  return AverageGradient(dy, dx, {batch, channels, window.AsWindow()});
}

}  // namespace kernels::api
