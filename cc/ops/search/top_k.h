#pragma once

#include <cstddef>

#include "cc/base/dtype.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// The `k` greatest of each row of `size` float32s or int32s, greatest first, and their indices. NaN
// is above every number, and of equal values the first comes first. The outputs are not empty.
OperatorPtr PrepareTopK(DType dtype, size_t rows, size_t size, size_t k);

}  // namespace kernels::ops
