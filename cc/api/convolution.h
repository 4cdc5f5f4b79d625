// Dense convolution. The filter is [filter_h, filter_w, in_channels, out_channels], with filter_d
// in front for three dimensions. In two dimensions it may have in_channels / groups in place of
// in_channels, for any number of groups that divides both counts of channels. Each group of the
// output's channels then reads only its own group of the input's.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/api/support/fusion.h"
#include "cc/base/window.h"

namespace kernels::api {

struct Conv2DGeometry {
  Layout layout;
  Size batch;
  Size in_channels;
  Size out_channels;
  Window2D window;

  Status Validate() const { return window.Validate(); }
};

// Channels are last.
struct Conv3DGeometry {
  Size batch;
  Size in_channels;
  Size out_channels;
  Window3D window;

  Status Validate() const { return window.Validate(); }
};

// Convolves float32 images. The filter may be float16, which halves its memory, but always runs as
// a matrix product. The arithmetic is still float32.
Status Conv2D(Input x, Input filter, Output out, const Conv2DGeometry& geometry);

// The same, followed by a bias and an activation. Only PReLU reads `slopes`.
Status FusedConv2D(Input x, Input filter, OptionalInput bias, OptionalInput slopes, Output out,
                   const Conv2DGeometry& geometry, const FusionAttributes& fusion);

// The gradient of Conv2D with respect to its input, which is also the transposed convolution.
// The geometry is that of Conv2D, and all tensors are float32.
Status Conv2DBackpropInput(Input dy, Input filter, Output grad, const Conv2DGeometry& geometry);

// The gradient of Conv2D with respect to its filter, in float32.
Status Conv2DBackpropFilter(Input x, Input dy, Output grad, const Conv2DGeometry& geometry);

// Convolves volumes. All tensors are float32, or all int32, which wraps round. With float32, the
// filter may be float16.
Status Conv3D(Input x, Input filter, Output out, const Conv3DGeometry& geometry);

// The gradient of Conv3D with respect to its input, in float32. The geometry is that of Conv3D.
Status Conv3DBackpropInputV2(Input dy, Input filter, Output grad, const Conv3DGeometry& geometry);

// The gradient of Conv3D with respect to its filter, in float32.
Status Conv3DBackpropFilterV2(Input x, Input dy, Output grad, const Conv3DGeometry& geometry);

}  // namespace kernels::api
