// Resampling in which each output pixel has a position of its own in the input.
#pragma once

#include "cc/base/resampling.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

struct Projection {
  Resampling sizes;
  Interpolation method;
  FillMode fill_mode;
  float fill_value;
  bool shared;
};

// The inputs are the images, and eight numbers for each of them, or for all if they are `shared`.
OperatorPtr PrepareProjection(const Projection& projection);

struct Rotation {
  Resampling sizes;
  double sine;
  double cosine;
  double center_x;
  double center_y;
};

// The inputs are the images, and the pixel beyond their edges.
OperatorPtr PrepareRotation(const Rotation& rotation);

}  // namespace kernels::ops
