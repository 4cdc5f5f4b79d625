// From any dtype to any other.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/elementwise/row_kernel.h"

namespace kernels::ops {

// The kernels to apply in turn, any of which may be null. Only float32, int32, bool and complex64
// have one for each pair. The others go by way of float32 or int32, whichever leaves the result the
// same, and need none to stay what they are.
std::array<const RowKernel*, 3> CastKernels(DType from, DType to);

// The bytes of `value` as an element of `dtype`, converted as those kernels would.
uint64_t CastNumber(double value, DType dtype);

}  // namespace kernels::ops
