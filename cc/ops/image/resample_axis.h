// Resampling along one axis, by any filter. A resize of any rank is one of these for each axis.
#pragma once

#include <cstdint>

#include "cc/base/resampling.h"
#include "cc/ops/operator.h"
#include "cc/ops/reduce/lines.h"

namespace kernels::ops {

// See ResampleAxis in cc/api/image.h.
struct AxisSampling {
  double shift;
  double numerator;
  double denominator;
  double offset;
  double stretch;
  float cubic_a;
  float extrapolation_value;
  ResamplingFilter filter;
  uint16_t excludes_outside;
  uint16_t extrapolates;
};

// No size is 0, and every position is finite.
OperatorPtr PrepareResampleAxis(const Lines& lines, size_t out_length,
                                const AxisSampling& sampling);

}  // namespace kernels::ops
