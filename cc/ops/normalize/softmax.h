#pragma once

#include <cstddef>

#include "cc/ops/operator.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {

// Normalises each of `rows` adjacent rows, of at least one element.
OperatorPtr PrepareSoftmax(size_t rows, size_t length);

// The same on the calling thread. `out` may be `x`.
void Softmax(const float* x, size_t rows, size_t length, float* out);

constexpr Cost CostOfSoftmax(size_t length) { return 10 + Cost{4} * length; }

}  // namespace kernels::ops
