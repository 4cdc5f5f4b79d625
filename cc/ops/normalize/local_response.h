// Local response normalisation across channels.
#pragma once

#include <cstddef>

#include "cc/ops/operator.h"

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

OperatorPtr PrepareLocalResponse(const LocalResponse& lrn);

// The inputs are x, its result y, and dy.
OperatorPtr PrepareLocalResponseGradient(const LocalResponse& lrn);

}  // namespace kernels::ops
