// Reductions over any axes.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"
#include "cc/base/status.h"

namespace kernels::ops {

// All take float32. All but kMean take int32, and kMax and kMin take bool.
enum class Reduction : uint8_t { kSum, kMean, kProduct, kMax, kMin };

// `out_shape` broadcasts to `x_shape`: the axes that it would be repeated along are reduced.
Status Reduce(Reduction reduction, DType dtype, const void* x, Shape x_shape, void* out,
              Shape out_shape);

}  // namespace kernels::ops
