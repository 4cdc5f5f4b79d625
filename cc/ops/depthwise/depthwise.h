// Depthwise convolution and its gradients. Output channel `c * multiplier + m` reads channel `c`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/shape.h"
#include "cc/base/status.h"
#include "cc/base/window.h"
#include "cc/ops/epilogue.h"
#include "cc/runtime/tensor.h"

namespace kernels::ops {

struct Depthwise {
  Layout layout;
  int32_t batch;
  int32_t channels;
  int32_t multiplier;
  Window2D window;

  bool filter_empty() const { return channels == 0 || multiplier == 0; }
  bool output_empty() const {
    return filter_empty() || batch == 0 || window.out_h == 0 || window.out_w == 0;
  }
  // For a filter that is not empty, whose size bounds these products.
  int32_t out_channels() const { return channels * multiplier; }
  int32_t taps() const { return window.filter_h * window.filter_w; }
};

Status DepthwiseConvolve(const Depthwise& depthwise, const float* x, const Tensor& filter,
                         const Fusion& fusion, float* out);

Status DepthwiseInputGradient(const Depthwise& depthwise, const float* dy, const float* filter,
                              float* gradient);

Status DepthwiseFilterGradient(const Depthwise& depthwise, const float* x, const float* dy,
                               float* gradient);

}  // namespace kernels::ops
