#pragma once

#include "cc/ops/elementwise/expression.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// Computes `expression`. The operator takes an input for each operand, null for an immediate one.
// Unlike that of other operators, its output may be a dense input of the same dtype.
OperatorPtr PrepareMap(const Expression& expression);

}  // namespace kernels::ops
