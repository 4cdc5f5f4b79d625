// Pooling over [batch, depth, height, width, channels]. An image is a volume of one plane.
#pragma once

#include <cstdint>

#include "cc/base/status.h"
#include "cc/base/window.h"

namespace kernels::ops {

struct Pooling {
  int32_t batch;
  int32_t channels;
  WindowAxis planes;
  WindowAxis rows;
  WindowAxis columns;

  // Positions in one entry of the batch.
  int64_t in_pixels() const { return SaturatingProduct(planes.in, rows.in, columns.in); }
  int64_t out_pixels() const { return SaturatingProduct(planes.out, rows.out, columns.out); }
};

// Which of several equal maxima wins, in row-major order.
enum class Tie : uint8_t { kFirst, kLast };

// T is float or int32_t. NaN never wins. A window of padding alone gives -infinity, or 0 in int32.
template <typename T>
Status MaxPool(const Pooling& pooling, const T* x, T* out);

// The mean of the taps inside the input, or `empty` where there are none.
Status AveragePool(const Pooling& pooling, const float* x, float empty, float* out);

// Where each window's maximum is within its entry of the batch, or -1 where no tap wins.
template <typename T>
Status ArgMaxPool(const Pooling& pooling, const T* x, Tie tie, int32_t* positions);

// The maxima and their positions, which count from the start of `x` if `across_batch`.
template <typename T>
Status MaxPoolWithPositions(const Pooling& pooling, const T* x, bool across_batch, T* out,
                            int32_t* positions);

Status MaxPoolGradient(const Pooling& pooling, const float* x, const float* dy, Tie tie, float* dx);

// Shares each dy among all the taps of its window, those in the padding included.
Status AveragePoolGradient(const Pooling& pooling, const float* dy, float* dx);

}  // namespace kernels::ops
