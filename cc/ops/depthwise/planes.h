// One view of both layouts, which needs no transposed copy: NCHW is many images of one channel.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/ops/depthwise/depthwise.h"
#include "cc/ops/packed_weights.h"
#include "cc/ops/window/merge_axes.h"
#include "cc/ops/window/row_vectors.h"

namespace kernels::ops {

// A plane is a channels-last image. Output plane `p` reads input plane `p / fan_out`, and uses
// filter `p % filters`. The output must not be empty.
struct Planes {
  explicit Planes(const Depthwise& depthwise) : taps(depthwise.taps()) {
    DCHECK(depthwise.window.is_planar() && !depthwise.output_empty());
    if (depthwise.layout == Layout::kNhwc) {
      channels = depthwise.channels;
      multiplier = depthwise.multiplier;
    } else {
      filters = depthwise.out_channels();
      fan_out = depthwise.multiplier;
    }
    count = static_cast<size_t>(depthwise.batch) * filters;
    // A row of fewer values than this does not fill a tile of vectors.
    constexpr int32_t kShortRow = 32;
    window = WithThinColumnsMerged(depthwise.window, DivideRoundingUp(kShortRow, out_channels()));
  }

  int32_t out_channels() const { return channels * multiplier; }
  PixelGroup group() const { return PixelGroup(out_channels()); }
  size_t in_row_length() const { return static_cast<size_t>(window.columns.in) * channels; }
  size_t out_row_length() const { return static_cast<size_t>(window.columns.out) * out_channels(); }
  size_t InputOffset(size_t plane) const {
    return plane / fan_out * window.rows.in * in_row_length();
  }

  // Where a filter's weights for a tap are in the filter tensor.
  size_t WeightsOffset(size_t filter, size_t tap) const {
    return (tap * filters + filter) * out_channels();
  }

  // Rearranges a tensor of [`rows`, output channel] into [filter, `rows`, group().length()].
  void RepeatForGroups(const float* values, int32_t rows, float* repeated) const {
    const PixelGroup pixels = group();
    for (int32_t filter = 0; filter < filters; ++filter) {
      for (int32_t row = 0; row < rows; ++row, repeated += pixels.length()) {
        pixels.Repeat(values + WeightsOffset(filter, row), repeated);
      }
    }
  }

  Window window;
  int32_t taps;
  size_t count;
  int32_t channels = 1;
  int32_t multiplier = 1;
  int32_t filters = 1;
  int32_t fan_out = 1;
};

// The filter as RepeatForGroups arranges it.
class RepeatedFilter {
 public:
  Status Prepare(const Planes& planes, Weights filter, ScratchLayout& scratch) {
    return packed_.Prepare(filter, KeyOf("repeated for groups", planes.filters, planes.taps),
                           SaturatingProduct(planes.filters, planes.taps, planes.group().length()),
                           Packer{planes}, scratch);
  }

  bool varies() const { return packed_.vary(); }

  const float* Get(const Planes& planes, const Arguments& arguments) const {
    return packed_.Get(arguments, Packer{planes});
  }

 private:
  struct Packer {
    void operator()(const float* from, float* to) const {
      planes.RepeatForGroups(from, planes.taps, to);
    }
    const Planes& planes;
  };

  PackedWeights packed_;
};

}  // namespace kernels::ops
