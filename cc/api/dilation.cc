#include "cc/api/dilation.h"

#include "cc/api/support/execute.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/dilation/dilation.h"

namespace kernels::api {
namespace {

// Checks what all four share. `result` is the tensor that has the output's shape.
Status RequireDilation(Input x, Input filter, const TensorArgument& result, DType dtype, Size batch,
                       Size depth, const Window2D& window) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  REQUIRE_TENSOR(x, dtype, batch, window.in_h, window.in_w, depth);
  REQUIRE_TENSOR(filter, dtype, window.filter_h, window.filter_w, depth);
  REQUIRE_TENSOR(result, dtype, batch, window.out_h, window.out_w, depth);
  return Status::kOk;
}

Status ExecuteGradient(ops::OperatorPtr (*prepare)(const ops::Dilation&),
                       const ops::Dilation& dilation, Input x, Input filter, Input dy,
                       Output grad) {
  const bool has_terms = dy.count() > 0 && grad.count() > 0;
  return Execute(has_terms ? prepare(dilation) : ops::PrepareZeros(grad.dtype(), grad.count()),
                 {x, filter, dy}, {grad});
}

}  // namespace

Status Dilation2D(Input x, Input filter, Output out, DType dtype, Size batch, Size depth,
                  const Window2D& window) {
  RETURN_IF_ERROR(RequireDilation(x, filter, out, dtype, batch, depth, window));
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareDilation({dtype, batch, depth, window.AsWindow()}), {x, filter},
                 {out});
}

Status Erosion2D(Input x, Input filter, Output out, DType dtype, Size batch, Size depth,
                 const Window2D& window) {
  RETURN_IF_ERROR(RequireDilation(x, filter, out, dtype, batch, depth, window));
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareErosion({dtype, batch, depth, window.AsWindow()}), {x, filter}, {out});
}

Status Dilation2DBackpropInput(Input x, Input filter, Input dy, Output grad, DType dtype,
                               Size batch, Size depth, const Window2D& window) {
  RETURN_IF_ERROR(RequireDilation(x, filter, dy, dtype, batch, depth, window));
  REQUIRE_TENSOR(grad, dtype, batch, window.in_h, window.in_w, depth);
  return ExecuteGradient(ops::PrepareDilationInputGradient,
                         {dtype, batch, depth, window.AsWindow()}, x, filter, dy, grad);
}

Status Dilation2DBackpropFilter(Input x, Input filter, Input dy, Output grad, DType dtype,
                                Size batch, Size depth, const Window2D& window) {
  RETURN_IF_ERROR(RequireDilation(x, filter, dy, dtype, batch, depth, window));
  REQUIRE_TENSOR(grad, dtype, window.filter_h, window.filter_w, depth);
  return ExecuteGradient(ops::PrepareDilationFilterGradient,
                         {dtype, batch, depth, window.AsWindow()}, x, filter, dy, grad);
}

}  // namespace kernels::api
