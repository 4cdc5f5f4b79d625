#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/window.h"

namespace kernels::ops {

// The filter is [planes, rows, columns, in_channels, out_channels]. An image has a single plane.
// A count below is exact unless a tensor that it is a factor of is empty, and then may wrap round.
struct Convolution {
  static constexpr WindowAxis kSinglePlane{1, 1, 1, 1, 1, 0};

  size_t batch;
  size_t in_channels;
  size_t out_channels;
  WindowAxis planes;
  WindowAxis rows;
  WindowAxis columns;

  // Of one item of the batch.
  size_t in_pixels() const { return Product(&WindowAxis::in); }
  size_t out_pixels() const { return Product(&WindowAxis::out); }
  size_t taps() const { return Product(&WindowAxis::filter); }

  size_t in_count() const { return batch * in_pixels() * in_channels; }
  size_t out_count() const { return batch * out_pixels() * out_channels; }
  // How many inputs each output is made from.
  size_t patch_size() const { return taps() * in_channels; }

  bool is_planar() const {
    return planes.in == 1 && planes.out == 1 && planes.filter == 1 && planes.pad == 0;
  }

  template <typename Predicate>
  bool EveryAxis(const Predicate& holds) const {
    return holds(planes) && holds(rows) && holds(columns);
  }

 private:
  size_t Product(int32_t WindowAxis::* size) const {
    return static_cast<size_t>(planes.*size) * (rows.*size) * (columns.*size);
  }
};

}  // namespace kernels::ops
