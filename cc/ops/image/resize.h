// Resizing whole images. An output that has elements needs an input that has some.
#pragma once

#include "cc/base/resampling.h"
#include "cc/base/status.h"

namespace kernels::ops {

struct Resizing {
  Resampling sizes;
  Interpolation method;
  bool align_corners;
  bool half_pixel_centers;
};

// In is float or int32_t. Out is float, or with the nearest neighbour also In.
template <typename In, typename Out>
Status Resize(const Resizing& resizing, const In* images, Out* out);

Status ResizeGradient(const Resizing& resizing, const float* dy, float* dx);

}  // namespace kernels::ops
