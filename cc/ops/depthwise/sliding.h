// The fast path of depthwise convolution: a window that slides along a tile of outputs held in
// registers, straight from the input. It serves the filters that networks are made of.
#pragma once

#include "cc/ops/depthwise/depthwise.h"

namespace kernels::ops {

Cycles CostOfSliding(const Depthwise& depthwise);
OperatorPtr PrepareSliding(const Depthwise& depthwise, Weights filter, const Fusion& fusion);

}  // namespace kernels::ops
