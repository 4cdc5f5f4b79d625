#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"
#include "cc/runtime/memory.h"

namespace kernels::ops {

// A tensor as [outer, count, inner]: `count` slices along its middle axis.
struct Slices {
  int32_t outer;
  int32_t count;
  int32_t inner;
};

template <typename T>
struct DistinctSlices {
  Buffer<T> values;
  int32_t count = 0;
};

// Finds the distinct slices in order of first appearance, and which of them each slice equals.
// T is float or int32_t. Zeros of either sign are equal, and so are all NaNs.
template <typename T>
Status Unique(const Slices& slices, const T* x, DistinctSlices<T>& distinct, int32_t* indices);

}  // namespace kernels::ops
