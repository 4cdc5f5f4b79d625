#include "cc/api/pool.h"

#include <limits>

#include "cc/api/support/execute.h"
#include "cc/api/support/images.h"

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

ImageShapes ShapesOf(const Pooling& pooling) {
  return {pooling.window, pooling.batch, pooling.channels, pooling.channels};
}

Status RequireMaxArguments(Input x, Output out, const Pooling& pooling) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  RETURN_IF_ERROR(RequireUnpooled(x, x.dtype(), pooling));
  return RequirePooled(out, x.dtype(), pooling);
}

Status Max(Input x, Output out, const Pooling& pooling) {
  RETURN_IF_ERROR(RequireMaxArguments(x, out, pooling));
  if (out.count() == 0) return Status::kOk;
  const ImageShapes shapes = ShapesOf(pooling);
  return Execute(op::kMaxPool({pooling}), {x.As(shapes.in())}, {out.As(shapes.out())});
}

Status Average(Input x, Output out, const Pooling& pooling, float empty) {
  RETURN_IF_ERROR(RequireUnpooled(x, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequirePooled(out, DType::kFloat32, pooling));
  if (out.count() == 0) return Status::kOk;
  const ImageShapes shapes = ShapesOf(pooling);
  return Execute(op::kAveragePool({.geometry = pooling, .mean_of_none = empty}),
                 {x.As(shapes.in())}, {out.As(shapes.out())});
}

Status MaxGradient(Input x, Input dy, Output dx, const Pooling& pooling, ops::Tie tie) {
  RETURN_IF_ERROR(RequireUnpooled(x, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequirePooled(dy, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequireUnpooled(dx, DType::kFloat32, pooling));
  if (dx.count() == 0) return Status::kOk;
  const ImageShapes shapes = ShapesOf(pooling);
  return Execute(
      op::kMaxPoolGradient({.geometry = pooling, .last_tie_wins = tie == ops::Tie::kLast}),
      {x.As(shapes.in()), dy.As(shapes.out())}, {dx.As(shapes.in())});
}

Status AverageGradient(Input dy, Output dx, const Pooling& pooling) {
  RETURN_IF_ERROR(RequirePooled(dy, DType::kFloat32, pooling));
  RETURN_IF_ERROR(RequireUnpooled(dx, DType::kFloat32, pooling));
  if (dx.count() == 0) return Status::kOk;
  const ImageShapes shapes = ShapesOf(pooling);
  return Execute(op::kAveragePoolGradient({pooling}), {dy.As(shapes.out())}, {dx.As(shapes.in())});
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
  const ImageShapes shapes = ShapesOf(pooling);
  return Execute(op::kMaxPoolWithPositions(
                     {.geometry = pooling, .positions_cross_batch = include_batch_in_index}),
                 {x.As(shapes.in())}, {out.As(shapes.out()), indices.As(shapes.out())});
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
