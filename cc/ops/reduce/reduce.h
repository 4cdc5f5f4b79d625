// Reductions over any axes.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// All take float32. All but kMean take int32, and kMax and kMin take bool.
enum class Reduction : uint8_t { kSum, kMean, kProduct, kMax, kMin };

// `out_shape` is not empty, and broadcasts to `x_shape`: the axes that it would be repeated along
// are reduced.
OperatorPtr PrepareReduce(Reduction reduction, DType dtype, Shape x_shape, Shape out_shape);

}  // namespace kernels::ops
