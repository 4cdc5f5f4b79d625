#pragma once

#include <cstdint>

#include "cc/base/resampling.h"
#include "cc/base/status.h"

namespace kernels::ops {

struct Crops {
  Resampling sizes;
  Interpolation method;
  float extrapolation_value;
  int32_t count;
  // For each crop: top, left, bottom and right as shares of the image, and which image.
  const float* boxes;
  const int32_t* image_indices;
};

// In is float or int32_t.
template <typename In>
Status CropAndResize(const Crops& crops, const In* images, float* out);

}  // namespace kernels::ops
