#pragma once

#include "cc/ops/elementwise/expression.h"

namespace kernels::ops {

// Makes one instruction of each pair that models often chain, as in a hard swish. The value between
// the two then stays in a register. Results keep their bits.
void CombineInstructions(Expression& expression);

}  // namespace kernels::ops
