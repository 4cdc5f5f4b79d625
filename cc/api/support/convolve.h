// The steps of dense and depthwise convolutions, whose tensors have been checked.
#pragma once

#include "cc/api/support/execute.h"
#include "cc/api/support/fusion.h"

namespace kernels::api {

using ConvolutionOp = graph::OpWith<ops::Convolution>;

Status Convolve(const ConvolutionOp& op, const ops::Convolution& conv, Input x, Input filter,
                const Fusion& fusion, Output out);

// The gradients of the input and of the filter.
Status ConvolveTransposed(const ConvolutionOp& op, const ops::Convolution& conv, Input dy,
                          Input filter, Output grad);
Status Correlate(const ConvolutionOp& op, const ops::Convolution& conv, Input x, Input dy,
                 Output grad);

}  // namespace kernels::api
