// Depthwise convolution and its gradients. Output channel `c * multiplier + m` reads channel `c`.
#pragma once

#include <cstdint>

#include "cc/base/shape.h"
#include "cc/base/window.h"
#include "cc/ops/candidates.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/operator.h"
#include "cc/runtime/weight_cache.h"

namespace kernels::ops {

// The window is planar, and the filter is [taps, channels, multiplier]. Any tensor may be empty.
struct Depthwise {
  Layout layout;
  int32_t batch;
  int32_t channels;
  int32_t multiplier;
  Window window;

  bool filter_empty() const { return channels == 0 || multiplier == 0; }
  bool output_empty() const { return filter_empty() || batch == 0 || window.out_pixels() == 0; }
  // For a filter that is not empty, whose size bounds these products.
  int32_t out_channels() const { return channels * multiplier; }
  int64_t out_pixels() const { return SaturatingProduct(batch, window.out_pixels()); }
  int32_t taps() const { return static_cast<int32_t>(window.taps()); }
};

// The inputs are x, the filter and the fusion's operands.
OperatorPtr PrepareDepthwise(const Depthwise& given, Weights filter, const Fusion& fusion);

// Of an output that is not empty.
Cycles CostOfDepthwise(const Depthwise& depthwise);

// The inputs are dy and the filter.
OperatorPtr PrepareDepthwiseInputGradient(const Depthwise& depthwise, Weights filter);

// The inputs are x and dy.
OperatorPtr PrepareDepthwiseFilterGradient(const Depthwise& depthwise);

}  // namespace kernels::ops
