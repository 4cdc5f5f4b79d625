// Tensors whose values are indices.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cc/api/support/arguments.h"
#include "cc/ops/indexing/coordinates.h"

namespace kernels::api {

// For a tensor that is known to be int32.
inline Ints IntsOf(Input tensor) { return {tensor.data<int32_t>(), tensor.count()}; }

// The position of the first index that is not in [0, limit), or -1.
inline int32_t FindOutOfRange(Ints indices, Size limit) {
  const auto outside = [=](uint32_t index) { return index >= static_cast<uint32_t>(limit); };
  // The usual answer comes from a loop with no branch, which the compiler vectorises.
  uint32_t highest = 0;
  for (const int32_t index : indices) highest = std::max<uint32_t>(highest, index);
  if (indices.empty() || !outside(highest)) return -1;
  return static_cast<int32_t>(std::ranges::find_if(indices, outside) - indices.begin());
}

// With no branch, so that the compiler vectorises it.
inline bool IsSorted(Ints list) {
  int32_t falls = 0;
  for (size_t i = 1; i < list.size(); ++i) falls |= static_cast<int32_t>(list[i] < list[i - 1]);
  return falls == 0;
}

// Refuses the call unless each of `count` rows of `indices` has a coordinate within each axis.
inline Status RequireCoordinates(Input indices, Size count, Shape shape) {
  const int32_t row = ops::FindRowOutside(indices.data<int32_t>(), count, shape);
  REQUIRE(row < 0, "Invalid indices: {} does not index into {}",
          IntsOf(indices).subspan(row * shape.size(), shape.size()), shape);
  return Status::kOk;
}

}  // namespace kernels::api
