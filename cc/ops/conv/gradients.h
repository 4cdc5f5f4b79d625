// The gradients of a convolution. Channels are last and no tensor is empty.
#pragma once

#include "cc/base/status.h"
#include "cc/ops/conv/geometry.h"
#include "cc/ops/gemm/weights.h"

namespace kernels::ops::conv {

Status InputGradient(const Convolution& conv, const float* dy, const Weights& filter, float* dx);

Status FilterGradient(const Convolution& conv, const float* x, const float* dy, float* gradient);

}  // namespace kernels::ops::conv
