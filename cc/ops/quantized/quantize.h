#pragma once

#include "cc/base/dtype.h"
#include "cc/ops/elementwise/row_kernel.h"

namespace kernels::ops {

// round(x / scale) + zero_point as int8 or uint8, from float32, float32 and int32.
const RowKernel& QuantizeKernel(DType dtype);

}  // namespace kernels::ops
