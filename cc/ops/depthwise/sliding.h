// The fast path of depthwise convolution: a window that slides along a tile of outputs held in
// registers, straight from the input. It serves the filters that networks are made of.
#pragma once

#include "cc/ops/depthwise/depthwise.h"

namespace kernels::ops {

bool CanSlide(const Depthwise& depthwise);

Status ConvolveSliding(const Depthwise& depthwise, const float* x, const Tensor& filter,
                       const Epilogue& epilogue, float* out);

}  // namespace kernels::ops
