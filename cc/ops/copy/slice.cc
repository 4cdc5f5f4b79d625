#include "cc/ops/copy/slice.h"

#include "cc/ops/copy/strided_copy.h"

namespace kernels::ops {

OperatorPtr PrepareSlice(DType dtype, Shape shape, FunctionRef<AxisSlice(int32_t)> slice_of) {
  CopyLayout layout(dtype);
  int32_t in_stride = 1;
  int32_t out_stride = 1;
  for (int32_t axis = shape.rank() - 1; axis >= 0; --axis) {
    const auto [begin, size, stride, repeats] = slice_of(axis);
    DCHECK(begin >= 0 && begin < shape[axis] && size > 0 && repeats > 0);
    layout.Skip(begin * in_stride, 0);
    // A stride that is never taken may be too large to multiply.
    if (size > 1) layout.AddOuterAxis(size, stride * in_stride, out_stride);
    if (repeats > 1) layout.AddOuterAxis(repeats, 0, size * out_stride);
    in_stride *= shape[axis];
    out_stride *= size * repeats;
  }
  return PrepareCopy(layout);
}

}  // namespace kernels::ops
