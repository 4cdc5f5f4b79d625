// Binary search in rows of ascending values.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// In each of `rows`, `queries` values are looked up among `size`. There is at least one query.
struct Searches {
  int32_t rows;
  int32_t size;
  int32_t queries;
};

// How many of its row are below each value, or with `after_equals` not above it. The inputs are the
// rows and the values, both float32 or both int32.
OperatorPtr PrepareSearchSorted(const Searches& searches, DType dtype, bool after_equals);

// The class on whose share of [0, 1) each uniform number falls. The inputs are the weights, which
// are probabilities if `normalized` and logits otherwise, and the uniform numbers.
OperatorPtr PreparePickClasses(const Searches& searches, bool normalized);

}  // namespace kernels::ops
