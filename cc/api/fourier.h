// Discrete Fourier transforms of each row of a complex64 [rows, length], in O(n log n) at any
// length.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

// The forward transform, which is not scaled.
Status FFT(Input x, Output out, Size rows, Size length);

// The inverse transform, which divides by `length`.
Status IFFT(Input x, Output out, Size rows, Size length);

}  // namespace kernels::api
