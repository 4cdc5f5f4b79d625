#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/resampling.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

struct Crops {
  Resampling sizes;
  Interpolation method;
  float extrapolation_value;
  int32_t count;
};

// The inputs are the images, whose `dtype` is float32 or int32, the top, left, bottom and right of
// each crop as shares of its image, and the index of that image. The output is not empty.
OperatorPtr PrepareCropAndResize(const Crops& crops, DType dtype);

}  // namespace kernels::ops
