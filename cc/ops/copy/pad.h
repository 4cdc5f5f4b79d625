// Copies that surround a tensor with a border.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"

namespace kernels::ops {

// The padded tensor is not empty, and has at most kMaxCount elements.
struct Padding {
  Shape shape;
  Ints before;
  Ints after;
};

// `constant` points to one element.
void PadWithConstant(DType dtype, const void* in, const Padding& padding, const void* constant,
                     void* out);

// The mirror image starts with the edge itself if `repeat_edge`, and must fit within the tensor.
void PadWithMirror(DType dtype, const void* in, const Padding& padding, bool repeat_edge,
                   void* out);

}  // namespace kernels::ops
