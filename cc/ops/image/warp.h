// Resampling in which each output pixel has a position of its own in the input.
#pragma once

#include "cc/base/resampling.h"

namespace kernels::ops {

struct Projection {
  Resampling sizes;
  Interpolation method;
  FillMode fill_mode;
  float fill_value;
  // Eight numbers for each image, or for all of them if `shared`.
  const float* transforms;
  bool shared;
};

void Project(const Projection& projection, const float* images, float* out);

struct Rotation {
  Resampling sizes;
  double sine;
  double cosine;
  double center_x;
  double center_y;
  // The pixel beyond the edges.
  const float* fill;
};

void Rotate(const Rotation& rotation, const float* images, float* out);

}  // namespace kernels::ops
