// Resizing whole images. No tensor is empty.
#pragma once

#include "cc/base/dtype.h"
#include "cc/base/resampling.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

struct Resizing {
  Resampling sizes;
  Interpolation method;
  bool align_corners;
  bool half_pixel_centers;
};

// `dtype` is that of the input: float32 or int32. The nearest neighbour keeps it, and bilinear
// interpolation gives float32.
OperatorPtr PrepareResize(const Resizing& resizing, DType dtype);

OperatorPtr PrepareResizeGradient(const Resizing& resizing);

}  // namespace kernels::ops
