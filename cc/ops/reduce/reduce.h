// Reductions over any axes.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"
#include "cc/ops/elementwise/expression.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// All take float32. All but kMean take int32, and kMax and kMin take bool.
enum class Reduction : uint8_t { kSum, kMean, kProduct, kMax, kMin };

// `out_shape` is not empty, and broadcasts to `x_shape`: the axes that it would be repeated along
// are reduced.
OperatorPtr PrepareReduce(Reduction reduction, DType dtype, Shape x_shape, Shape out_shape);

// Whether a reduction starts on blocks that stay in cache, as PrepareReduceMap needs it to.
bool ReducesSmallBlocks(Shape x_shape, Shape out_shape);

// Reduces the float32 result of `terms`, a block at a time, with the bits of the two in turn. The
// inputs are the expression's operands.
OperatorPtr PrepareReduceMap(Reduction reduction, const Expression& terms, Shape x_shape,
                             Shape out_shape);

}  // namespace kernels::ops
