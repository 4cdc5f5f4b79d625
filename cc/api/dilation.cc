#include "cc/api/dilation.h"

#include <array>

#include "cc/api/support/execute.h"
#include "cc/api/support/images.h"

namespace kernels::api {
namespace {

// Checks what all four share. `result` is the tensor that has the output's shape.
Status RequireDilation(Input x, Input filter, const TensorArgument& result, DType dtype, Size batch,
                       Size depth, const Window2D& window) {
  REQUIRE_TENSOR(x, dtype, batch, window.in_h, window.in_w, depth);
  REQUIRE_TENSOR(filter, dtype, window.filter_h, window.filter_w, depth);
  REQUIRE_TENSOR(result, dtype, batch, window.out_h, window.out_w, depth);
  return Status::kOk;
}

Status Filter(const graph::OpWith<Window>& op, Input x, Input filter, Output out, DType dtype,
              Size batch, Size depth, const Window2D& window) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32, DType::kUint8}));
  RETURN_IF_ERROR(RequireDilation(x, filter, out, dtype, batch, depth, window));
  if (out.count() == 0) return Status::kOk;
  const ImageShapes shapes(window.AsWindow(), batch, depth, depth);
  return Execute(op(window.AsWindow()),
                 {x.As(shapes.in()), filter.As({window.filter_h, window.filter_w, depth})},
                 {out.As(shapes.out())});
}

Status Differentiate(const graph::OpWith<Window>& op, Input x, Input filter, Input dy, Output grad,
                     Size batch, Size depth, const Window2D& window) {
  const ImageShapes shapes(window.AsWindow(), batch, depth, depth);
  const std::array taps = {window.filter_h, window.filter_w, depth};
  const bool has_terms = dy.count() > 0 && grad.count() > 0;
  return Execute(has_terms ? op(window.AsWindow()) : op::kZeros(),
                 {x.As(shapes.in()), filter.As(Shape(taps)), dy.As(shapes.out())},
                 {grad.As(&op == &op::kDilationInputGradient ? shapes.in() : Shape(taps))});
}

}  // namespace

Status Dilation2D(Input x, Input filter, Output out, DType dtype, Size batch, Size depth,
                  const Window2D& window) {
  return Filter(op::kDilation, x, filter, out, dtype, batch, depth, window);
}

Status Erosion2D(Input x, Input filter, Output out, DType dtype, Size batch, Size depth,
                 const Window2D& window) {
  return Filter(op::kErosion, x, filter, out, dtype, batch, depth, window);
}

Status Morphology(Input x, Input element, Output out, MorphologyOperation operation,
                  const MorphologyGeometry& geometry) {
  const auto [height, width, channels, element_h, element_w, first_row, rows] = geometry;
  REQUIRE(rows <= height - first_row, "first_row is {} and rows is {}, but height is only {}",
          first_row, rows, height);
  RETURN_IF_ERROR(x.RequireDType({DType::kUint8, DType::kBool}));
  REQUIRE_TENSOR(x, x.dtype(), height, width, channels);
  REQUIRE_TENSOR(element, x.dtype(), element_h, element_w);
  REQUIRE_TENSOR(out, x.dtype(), rows, width, channels);
  if (out.count() == 0) return Status::kOk;
  RETURN_IF_ERROR((
      Window2D{height, width, height, width, 1, 1, 1, 1, element_h, element_w, element_h, element_w}
          .Validate()));
  return Execute(op::kMorphology({operation, first_row}),
                 {x.As({height, width, channels}), element.As({element_h, element_w})},
                 {out.As({rows, width, channels})});
}

Status Dilation2DBackpropInput(Input x, Input filter, Input dy, Output grad, DType dtype,
                               Size batch, Size depth, const Window2D& window) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  RETURN_IF_ERROR(RequireDilation(x, filter, dy, dtype, batch, depth, window));
  REQUIRE_TENSOR(grad, dtype, batch, window.in_h, window.in_w, depth);
  return Differentiate(op::kDilationInputGradient, x, filter, dy, grad, batch, depth, window);
}

Status Dilation2DBackpropFilter(Input x, Input filter, Input dy, Output grad, DType dtype,
                                Size batch, Size depth, const Window2D& window) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  RETURN_IF_ERROR(RequireDilation(x, filter, dy, dtype, batch, depth, window));
  REQUIRE_TENSOR(grad, dtype, window.filter_h, window.filter_w, depth);
  return Differentiate(op::kDilationFilterGradient, x, filter, dy, grad, batch, depth, window);
}

}  // namespace kernels::api
