#pragma once

#include "cc/base/status.h"
#include "cc/ops/elementwise/map.h"

namespace kernels::ops {

// All are float32, and broadcast to the shape of `x`, which has elements.
struct BatchNorm {
  Operand x;
  Operand mean;
  Operand variance;
  Operand offset;
  Operand scale;
  float epsilon;
};

Status Normalize(const BatchNorm& norm, float* out);

}  // namespace kernels::ops
