#pragma once

#include <cstddef>

#include "cc/base/dtype.h"
#include "cc/base/status.h"

namespace kernels::ops {

// The discrete Fourier transform of each of `rows` adjacent rows, of at least one element.
Status Fourier(const Complex* x, size_t rows, size_t length, bool inverse, Complex* out);

}  // namespace kernels::ops
