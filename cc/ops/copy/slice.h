// Copies that read along each axis in steps of their own.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/function_ref.h"
#include "cc/base/shape.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// `size` indices of one axis, `stride` apart from `begin`, all `repeats` times over.
struct AxisSlice {
  static constexpr size_t kFields = 4;

  int32_t begin;
  int32_t size;
  int32_t stride = 1;
  int32_t repeats = 1;

  // From a list that has the fields of each axis in turn.
  static AxisSlice At(Ints list, int32_t axis) {
    const Ints fields = list.subspan(axis * kFields);
    return {fields[0], fields[1], fields[2], fields[3]};
  }

  // Whether it takes an axis of `extent` as it is, before it repeats that.
  bool TakesAllOf(int32_t extent) const { return size == extent && (size <= 1 || stride == 1); }
};

// Copies the elements that the slices of all the axes pick, which are at least one.
OperatorPtr PrepareSlice(DType dtype, Shape shape, FunctionRef<AxisSlice(int32_t axis)> slice_of);

}  // namespace kernels::ops
