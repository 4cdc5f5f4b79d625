// Convolution and its gradients, in two or three dimensions.
#pragma once

#include "cc/ops/epilogue.h"
#include "cc/ops/operator.h"
#include "cc/ops/window/convolution_geometry.h"
#include "cc/runtime/weight_cache.h"

namespace kernels::ops {

// The inputs are x, the filter and the fusion's operands. int32 takes no fusion and no groups, and
// has its channels last.
OperatorPtr PrepareConvolution(const Convolution& conv, Weights filter, const Fusion& fusion);

// Also known as the transposed convolution. The inputs are dy, the filter and the fusion's
// operands.
OperatorPtr PrepareConvolutionInputGradient(const Convolution& conv, Weights filter,
                                            const Fusion& fusion);

// The inputs are x and dy.
OperatorPtr PrepareConvolutionFilterGradient(const Convolution& conv);

}  // namespace kernels::ops
