// The float32 kernels that epilogues and plans apply, or look for in an expression.
#pragma once

#include "cc/ops/elementwise/row_kernel.h"

namespace kernels::ops::known {

extern const RowKernel kAdd, kSub, kMultiply, kRealDiv, kGain, kNormalize, kMaximum, kMinimum;
extern const RowKernel kFromInt32;
extern const RowKernel kRelu, kRelu6, kClip, kPrelu, kSigmoid, kElu;
extern const RowKernel kNeg, kSquare, kSquaredDifference, kPow, kSqrt, kRsqrt, kReciprocal, kIsNan,
    kSelect;

}  // namespace kernels::ops::known
