// Local response normalisation across channels.
#pragma once

#include <cstddef>

#include "cc/base/status.h"

namespace kernels::ops {

// Tensors are [pixels, depth], with at least one element.
struct LocalResponse {
  size_t pixels;
  size_t depth;
  size_t radius;  // Less than `depth`.
  float bias;
  float alpha;
  float beta;
};

Status Normalize(const LocalResponse& lrn, const float* x, float* out);
Status Backpropagate(const LocalResponse& lrn, const float* x, const float* y, const float* dy,
                     float* dx);

}  // namespace kernels::ops
