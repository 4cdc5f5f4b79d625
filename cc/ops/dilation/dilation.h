// Grey-scale dilation and erosion in float32, int32 or uint8, and dilation's gradients in the first
// two. The inputs are x and the filter, and for a gradient also dy.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/window.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// The window is planar, and the output of the dilation is not empty.
struct Dilation {
  DType dtype;
  int32_t batch;
  int32_t depth;
  Window window;

  size_t in_row_length() const { return static_cast<size_t>(window.columns.in) * depth; }
  size_t out_row_length() const { return static_cast<size_t>(window.columns.out) * depth; }
  size_t image_length() const { return window.rows.in * in_row_length(); }
  size_t out_rows() const { return static_cast<size_t>(batch) * window.rows.out; }
  int32_t taps() const { return window.rows.filter * window.columns.filter; }
};

OperatorPtr PrepareDilation(const Dilation& dilation);

OperatorPtr PrepareErosion(const Dilation& geometry);

// The input is not empty.
OperatorPtr PrepareDilationInputGradient(const Dilation& dilation);

OperatorPtr PrepareDilationFilterGradient(const Dilation& dilation);

}  // namespace kernels::ops
