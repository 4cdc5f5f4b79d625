// Binary search in rows of ascending values.
#pragma once

#include <cstdint>

#include "cc/base/status.h"

namespace kernels::ops {

// In each of `rows`, `queries` values are looked up among `size`.
struct Searches {
  int32_t rows;
  int32_t size;
  int32_t queries;
};

// How many of its row are below each value, or with `after_equals` not above it.
// T is float or int32_t.
template <typename T>
void SearchSorted(const Searches& searches, const T* sorted, const T* values, bool after_equals,
                  int32_t* out);

// The class on whose share of [0, 1) each uniform number falls. `weights` are probabilities if
// `normalized`, and logits otherwise.
Status PickClasses(const Searches& searches, const float* weights, bool normalized,
                   const float* uniforms, int32_t* out);

}  // namespace kernels::ops
