// Pooling over [batch, depth, height, width, channels]. The tensor that an operator writes must not
// be empty.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/window.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

struct Pooling {
  int32_t batch;
  int32_t channels;
  Window window;

  int64_t in_count() const { return SaturatingProduct(batch, channels, window.in_pixels()); }
  int64_t out_count() const { return SaturatingProduct(batch, channels, window.out_pixels()); }
};

// Which of several equal maxima wins, in row-major order.
enum class Tie : uint8_t { kFirst, kLast };

// Of float32 or int32. NaN never wins. A window of padding alone gives -infinity, or 0 in int32.
OperatorPtr PrepareMaxPool(const Pooling& pooling, DType dtype);

// The mean of the taps inside the input, or `empty` where there are none.
OperatorPtr PrepareAveragePool(const Pooling& pooling, float empty);

// The outputs are the maxima and their positions, or -1 where no tap wins. Those count from the
// start of the input if `across_batch`, and else from that of its entry of the batch.
OperatorPtr PrepareMaxPoolWithPositions(const Pooling& pooling, DType dtype, bool across_batch);

// The inputs are x and dy.
OperatorPtr PrepareMaxPoolGradient(const Pooling& pooling, Tie tie);

// Shares each dy among the taps of its window that are inside the input.
OperatorPtr PrepareAveragePoolGradient(const Pooling& pooling);

}  // namespace kernels::ops
