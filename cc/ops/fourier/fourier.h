#pragma once

#include <cstddef>

#include "cc/ops/operator.h"

namespace kernels::ops {

// The discrete Fourier transform of each of `rows` adjacent rows, of at least one element.
OperatorPtr PrepareFourier(size_t rows, size_t length, bool inverse);

}  // namespace kernels::ops
