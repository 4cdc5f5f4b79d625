// Copies that surround a tensor with a border.
#pragma once

#include "cc/base/dtype.h"
#include "cc/base/shape.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// The padded tensor is not empty, and has at most kMaxCount elements.
struct Padding {
  int32_t after(int32_t axis) const { return padded[axis] - shape[axis] - before[axis]; }

  Shape shape;
  Ints before;
  Shape padded;
};

// `constant` points to one element, which the operator copies.
OperatorPtr PreparePadWithConstant(DType dtype, const Padding& padding, const void* constant);

// The mirror image starts with the edge itself if `repeat_edge`, and must fit within the tensor.
OperatorPtr PreparePadWithMirror(DType dtype, const Padding& padding, bool repeat_edge);

}  // namespace kernels::ops
