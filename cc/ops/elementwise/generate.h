// Tensors made from a few numbers.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"

namespace kernels::ops {

// Converts `value` as Cast would.
void Fill(double value, DType dtype, size_t count, void* out);

// out[i] = start + i * step, rounded once or wrapped.
void Progression(double start, double step, size_t count, float* out);
void Progression(double start, double step, size_t count, int32_t* out);

}  // namespace kernels::ops
