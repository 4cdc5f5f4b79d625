// Sampling of images at points or in boxes that are themselves data.
#pragma once

#include <cstdint>

#include "cc/base/resampling.h"
#include "cc/base/shape.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

struct GridSampling {
  GridFilter filter;
  GridEdge edge;
  int32_t align_corners;
};

// `images` is [batch, one to three sizes, channels], and each has `points`. None is empty.
OperatorPtr PrepareGridSample(Shape images, size_t points, const GridSampling& sampling);

struct RoiSampling {
  int32_t samples;
  float scale;
  int32_t half_pixel;
};

// The inputs are images, boxes, and the image of each box. None is empty.
OperatorPtr PrepareRoiAlign(const Resampling& sizes, size_t boxes, const RoiSampling& sampling);

}  // namespace kernels::ops
