// Kernels work along the columns of an image, so they are slow on one that is only a pixel or two
// wide, as a sound or a time series is. Merging its axes gives them the long one.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "cc/base/window.h"

namespace kernels::ops {

// Whether each output reads just the input at its own position.
inline bool IsPointwise(const WindowAxis& axis) {
  return axis.filter == 1 && axis.pad == 0 && axis.in == axis.out &&
         (axis.stride == 1 || axis.in == 1);
}

// The same window, with pointwise columns of up to `max_width` pixels merged into the rows. Taps
// that were a row apart are then a dilation apart. Pixels and taps keep their order.
inline Window WithThinColumnsMerged(Window window, int32_t max_width) {
  constexpr int64_t kMaxPosition = 1 << 30;
  for (int32_t merged = 0; merged < 2; ++merged) {
    const WindowAxis rows = window.rows;
    const int32_t width = window.columns.in;
    const int64_t reach = int64_t{rows.out} * rows.stride + rows.in + rows.span() + rows.dilation +
                          std::abs(rows.pad);
    if (!IsPointwise(window.columns) || width < 1 || width > max_width ||
        (width > 1 && (rows.stride > 1 || SaturatingProduct(reach, width) > kMaxPosition))) {
      break;
    }
    window = {.rows = window.planes,
              .columns = {rows.in * width, rows.out * width, rows.filter, rows.stride,
                          rows.filter > 1 ? rows.dilation * width : 1, rows.pad * width}};
  }
  return window;
}

}  // namespace kernels::ops
