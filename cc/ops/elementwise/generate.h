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

// float32 in [0, 1). Each is a function of `key`, of the int32 that is the input, and of its place.
OperatorPtr PrepareRandomUniform(uint64_t key, size_t count);

}  // namespace kernels::ops
