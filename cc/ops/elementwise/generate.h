// Tensors made from a few numbers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// Converts `value` as Cast would.
OperatorPtr PrepareFill(double value, DType dtype, size_t count);

// out[i] = start + i * step, rounded once in float32, or wrapped in int32.
OperatorPtr PrepareRange(double start, double step, DType dtype, size_t count);

// Two or more evenly spaced float32 values.
OperatorPtr PrepareLinSpace(double start, double stop, size_t count);

}  // namespace kernels::ops
