// Copies that read along each axis in steps of their own.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/function_ref.h"
#include "cc/base/shape.h"

namespace kernels::ops {

// `size` indices of one axis, `stride` apart from `begin`, all `repeats` times over.
struct Selection {
  int32_t begin;
  int32_t size;
  int32_t stride = 1;
  int32_t repeats = 1;
};

// Fills `out`, which is not empty, with the elements that `select(axis)` picks on every axis.
void Select(DType dtype, const void* in, Shape shape, FunctionRef<Selection(int32_t axis)> select,
            void* out);

}  // namespace kernels::ops
