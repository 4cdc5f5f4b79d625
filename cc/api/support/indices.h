// Tensors whose values are indices.
#pragma once

#include <cstdint>

#include "cc/api/support/arguments.h"
#include "cc/ops/indexing/coordinates.h"

namespace kernels::api {

// For a tensor that is known to be int32.
inline Ints IntsOf(Input tensor) { return {tensor.data<int32_t>(), tensor.count()}; }

// With no branch, so that the compiler vectorises it.
inline bool IsSorted(Ints list) {
  int32_t falls = 0;
  for (size_t i = 1; i < list.size(); ++i) falls |= static_cast<int32_t>(list[i] < list[i - 1]);
  return falls == 0;
}

}  // namespace kernels::api
