#include "cc/ops/copy/slice.h"

#include "cc/ops/copy/strided_copy.h"

namespace kernels::ops {

void Select(DType dtype, const void* in, Shape shape, FunctionRef<Selection(int32_t)> select,
            void* out) {
  StridedCopy copy(dtype, in, out);
  int32_t in_stride = 1;
  int32_t out_stride = 1;
  for (int32_t axis = shape.rank() - 1; axis >= 0; --axis) {
    const auto [begin, size, stride, repeats] = select(axis);
    copy.Skip(begin * in_stride, 0);
    // A stride that is never taken may be too large to multiply.
    if (size > 1) copy.AddOuterAxis(size, stride * in_stride, out_stride);
    if (repeats > 1) copy.AddOuterAxis(repeats, 0, size * out_stride);
    in_stride *= shape[axis];
    out_stride *= size * repeats;
  }
  copy.Run();
}

}  // namespace kernels::ops
