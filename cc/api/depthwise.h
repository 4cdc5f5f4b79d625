// Depthwise convolution, in float32. The filter is [filter_h, filter_w, channels, multiplier], and
// output channel `c * multiplier + m` reads input channel `c`.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/api/support/fusion.h"
#include "cc/base/window.h"

namespace kernels::api {

struct DepthwiseGeometry {
  Layout layout;
  Size batch;
  Size channels;
  Size multiplier;
  Window2D window;

  Status Validate() const { return window.Validate(); }
};

// Convolves each channel with its own filters.
Status DepthwiseConv2dNative(Input x, Input filter, Output out, const DepthwiseGeometry& geometry);

// The same, followed by a bias and an activation. Only PReLU reads `slopes`.
Status FusedDepthwiseConv2D(Input x, Input filter, OptionalInput bias, OptionalInput slopes,
                            Output out, const DepthwiseGeometry& geometry,
                            const FusionAttributes& fusion);

// The gradient with respect to the input.
Status DepthwiseConv2dNativeBackpropInput(Input dy, Input filter, Output grad,
                                          const DepthwiseGeometry& geometry);

// The gradient with respect to the filter.
Status DepthwiseConv2dNativeBackpropFilter(Input x, Input dy, Output grad,
                                           const DepthwiseGeometry& geometry);

}  // namespace kernels::api
