// Grey-scale dilation and its gradients, for T of float and int32_t.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"
#include "cc/base/window.h"

namespace kernels::ops {

template <typename T>
struct Dilation {
  const T* x;
  const T* filter;
  int32_t batch;
  int32_t depth;
  Window2D window;

  size_t in_row_length() const { return static_cast<size_t>(window.in_w) * depth; }
  size_t out_row_length() const { return static_cast<size_t>(window.out_w) * depth; }
  size_t out_rows() const { return static_cast<size_t>(batch) * window.out_h; }
  bool output_empty() const {
    return batch == 0 || depth == 0 || window.out_h == 0 || window.out_w == 0;
  }
  // For a `depth` above 0, at which the filter's size bounds the product.
  int32_t taps() const { return window.filter_h * window.filter_w; }
  const T* image(size_t index) const { return x + index * window.in_h * in_row_length(); }
};

template <typename T>
Status Dilate(const Dilation<T>& dilation, T* out);

template <typename T>
Status DilationInputGradient(const Dilation<T>& dilation, const T* dy, T* gradient);

template <typename T>
Status DilationFilterGradient(const Dilation<T>& dilation, const T* dy, T* gradient);

}  // namespace kernels::ops
