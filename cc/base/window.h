// The geometry of a sliding window, shared by convolution, pooling and dilation.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cc/base/arithmetic.h"
#include "cc/base/status.h"

namespace kernels {

// One axis of a window. Tap `t` of output `o` reads input `o * stride - pad + t * dilation`.
// `out` is the caller's choice: whatever a window reaches beyond the input is padding.
struct WindowAxis {
  int32_t in;
  int32_t out;
  int32_t filter;
  int32_t stride;
  int32_t dilation;
  int32_t pad;

  int32_t Input(int32_t output, int32_t tap = 0) const {
    return output * stride - pad + tap * dilation;
  }

  // How many inputs a window spans, gaps included.
  int32_t span() const { return (filter - 1) * dilation + 1; }

  // The taps of `output` that fall inside the input.
  Range Taps(int32_t output) const { return Inside(Input(output), dilation, filter); }

  // The outputs whose `tap` falls inside the input.
  Range Outputs(int32_t tap) const { return Inside(Input(0, tap), stride, out); }

  // The outputs that read no padding.
  Range Interior() const {
    const int32_t begin = Outputs(0).begin;
    return {begin, std::max(begin, Outputs(filter - 1).end)};
  }

  // Refuses positions that overflow, so that ops can compute them in 32 bits.
  Status Validate(const char* axis_name, const char* pad_name) const;

 private:
  // Those i in [0, count) for which `first + i * step` is an input.
  Range Inside(int32_t first, int32_t step, int32_t count) const {
    const int32_t begin = first >= 0 ? 0 : std::min(count, DivideRoundingUp(-first, step));
    const int32_t end = first >= in ? 0 : std::min(count, DivideRoundingUp(in - first, step));
    return {begin, std::max(begin, end)};
  }
};

// The window that every op takes. An image is a volume of a single plane.
struct Window {
  static constexpr WindowAxis kUnitAxis{1, 1, 1, 1, 1, 0};

  WindowAxis planes = kUnitAxis;
  WindowAxis rows = kUnitAxis;
  WindowAxis columns = kUnitAxis;

  // These saturate, since the sizes of an empty tensor can multiply to anything.
  int64_t in_pixels() const { return SaturatingProduct(planes.in, rows.in, columns.in); }
  int64_t out_pixels() const { return SaturatingProduct(planes.out, rows.out, columns.out); }
  int64_t taps() const { return SaturatingProduct(planes.filter, rows.filter, columns.filter); }

  bool is_planar() const {
    return planes.in == 1 && planes.out == 1 && planes.filter == 1 && planes.pad == 0;
  }

  template <typename Predicate>
  bool EveryAxis(const Predicate& holds) const {
    return holds(planes) && holds(rows) && holds(columns);
  }
};

// The two structs below are how entry points spell a Window out, as flat arguments.

// A window over height and width. Positions beyond the input are padding.
struct Window2D {
  Size in_h;
  Size in_w;
  Size out_h;
  Size out_w;
  Positive stride_h;
  Positive stride_w;
  Positive dilation_h;
  Positive dilation_w;
  Positive filter_h;
  Positive filter_w;
  Size pad_top;
  Size pad_left;

  WindowAxis rows() const { return {in_h, out_h, filter_h, stride_h, dilation_h, pad_top}; }
  WindowAxis columns() const { return {in_w, out_w, filter_w, stride_w, dilation_w, pad_left}; }
  Window AsWindow() const { return {.rows = rows(), .columns = columns()}; }
  Status Validate() const;
};

// A window over depth, height and width. Its padding may be negative.
struct Window3D {
  Size in_d;
  Size in_h;
  Size in_w;
  Size out_d;
  Size out_h;
  Size out_w;
  Positive stride_d;
  Positive stride_h;
  Positive stride_w;
  Positive dilation_d;
  Positive dilation_h;
  Positive dilation_w;
  Positive filter_d;
  Positive filter_h;
  Positive filter_w;
  Int pad_front;
  Int pad_top;
  Int pad_left;

  WindowAxis planes() const { return {in_d, out_d, filter_d, stride_d, dilation_d, pad_front}; }
  WindowAxis rows() const { return {in_h, out_h, filter_h, stride_h, dilation_h, pad_top}; }
  WindowAxis columns() const { return {in_w, out_w, filter_w, stride_w, dilation_w, pad_left}; }
  Window AsWindow() const { return {planes(), rows(), columns()}; }
  Status Validate() const;
};

}  // namespace kernels
