// One view of both layouts, which needs no transposed copy: NCHW is many images of one channel.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/ops/depthwise/depthwise.h"
#include "cc/ops/window/row_vectors.h"
#include "cc/runtime/memory.h"

namespace kernels::ops {

// A plane is a channels-last image. Output plane `p` reads input plane `p / fan_out`, and uses
// filter `p % filters`. The output must not be empty.
struct Planes {
  explicit Planes(const Depthwise& depthwise) : window(depthwise.window), taps(depthwise.taps()) {
    if (depthwise.layout == Layout::kNhwc) {
      channels = depthwise.channels;
      multiplier = depthwise.multiplier;
    } else {
      filters = depthwise.out_channels();
      fan_out = depthwise.multiplier;
    }
    count = static_cast<size_t>(depthwise.batch) * filters;
  }

  int32_t out_channels() const { return channels * multiplier; }
  size_t in_row_length() const { return static_cast<size_t>(window.in_w) * channels; }
  size_t out_row_length() const { return static_cast<size_t>(window.out_w) * out_channels(); }
  size_t InputOffset(size_t plane) const { return plane / fan_out * window.in_h * in_row_length(); }

  // Where a filter's weights for a tap are in the filter tensor.
  size_t WeightsOffset(size_t filter, size_t tap) const {
    return (tap * filters + filter) * out_channels();
  }

  // Rearranges a tensor of [`rows`, output channel] into [filter, `rows`, group.length()].
  Status RepeatForGroups(const float* values, int32_t rows, Buffer<float>& repeated) const {
    const PixelGroup group(out_channels());
    RETURN_IF_ERROR(repeated.Allocate(filters, rows, group.length()));
    float* to = repeated.data();
    for (int32_t filter = 0; filter < filters; ++filter) {
      for (int32_t row = 0; row < rows; ++row, to += group.length()) {
        group.Repeat(values + WeightsOffset(filter, row), to);
      }
    }
    return Status::kOk;
  }

  Window2D window;
  int32_t taps;
  size_t count;
  int32_t channels = 1;
  int32_t multiplier = 1;
  int32_t filters = 1;
  int32_t fan_out = 1;
};

}  // namespace kernels::ops
