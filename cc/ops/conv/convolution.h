// Dense convolution and its gradients, in two or three dimensions.
#pragma once

#include "cc/base/dtype.h"
#include "cc/base/shape.h"
#include "cc/base/status.h"
#include "cc/ops/conv/geometry.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/gemm/weights.h"

namespace kernels::ops {

// Any tensor may be empty. int32 is passed as if it were float32, and takes no fusion.
Status Convolve(const Convolution& conv, Layout layout, DType dtype, const float* x,
                const Weights& filter, const Fusion& fusion, float* out);

// Also known as the transposed convolution.
Status ConvolutionInputGradient(const Convolution& conv, Layout layout, const float* dy,
                                const Weights& filter, float* dx);

Status ConvolutionFilterGradient(const Convolution& conv, Layout layout, const float* x,
                                 const float* dy, float* gradient);

}  // namespace kernels::ops
