// Dense convolution of float32 images through XNNPACK. Channels are last and no tensor is empty.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/function_ref.h"
#include "cc/base/status.h"
#include "cc/base/window.h"
#include "cc/runtime/tensor.h"

namespace kernels::xnn {

struct Convolution {
  size_t batch;
  size_t in_channels;
  size_t out_channels;
  WindowAxis rows;
  WindowAxis columns;
  // The operator is cached under this tensor and arrangement.
  const Tensor& filter_source;
  int32_t filter_arrangement;
  // Writes the filter as [out_channels, rows, columns, in_channels].
  FunctionRef<void(float*)> write_filter;
  // One value for each output channel.
  const float* bias;
  float low;
  float high;
};

// Whether the window is dense and padded by less than its size, and XNNPACK, which works the size
// of the output out from the padding, arrives at `axis.out`.
bool Expresses(const WindowAxis& axis);

Status Convolve(const Convolution& conv, const float* x, float* out);

}  // namespace kernels::xnn
