// Convolution straight from the definition, for the images whose lines are too short, or whose
// pixels too light, to repay setting anything up for each line. It also serves int32.
#pragma once

#include "cc/ops/conv/convolution.h"

namespace kernels::ops::conv {

// These are for the convolution or, if `transposed`, for its input gradient, which then has no
// groups. Channels are last, and no tensor is empty.

// In cycles for each of the convolution's output pixels. This cost and those that it is compared
// with were fitted to the benchmark's sweep.
float CostOfDirect(const Convolution& conv, bool transposed);

OperatorPtr PrepareDirect(const Convolution& conv, bool transposed, const Fusion& fusion);

}  // namespace kernels::ops::conv
