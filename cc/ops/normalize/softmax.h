#pragma once

#include <cstddef>

namespace kernels::ops {

// Normalises each of `rows` adjacent rows, of at least one element.
void Softmax(const float* logits, size_t rows, size_t length, float* out);

}  // namespace kernels::ops
