#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"

namespace kernels::ops {

// The `k` greatest of each row of `size` floats or int32_ts, greatest first. NaN is above every
// number, and of equal values the first comes first.
template <typename T>
Status TopK(const T* x, size_t rows, size_t size, size_t k, T* values, int32_t* indices);

}  // namespace kernels::ops
