#pragma once

#include <cstddef>

#include "cc/ops/operator.h"

namespace kernels::ops {

// Normalises each of `rows` adjacent rows, of at least one element.
OperatorPtr PrepareSoftmax(size_t rows, size_t length);

}  // namespace kernels::ops
