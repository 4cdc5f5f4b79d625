// Cyclic convolution with a fixed filter, through the Fourier transform.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"
#include "cc/ops/fourier/power_of_two.h"
#include "cc/runtime/memory.h"

namespace kernels::ops {

// Rounding a length up to a power of two can double it, and a transform needs a spare copy. So a
// long signal is a matrix of a few rows, each a power of two long: one Cooley-Tukey step down its
// columns leaves rows that are convolved one at a time.
class CyclicConvolution {
 public:
  Status Prepare(int64_t least_length);

  size_t length() const { return rows_ * transform_.length(); }
  // The elements that a signal, and the spare that goes with it, must have room for.
  size_t capacity() const { return length() + PowerOfTwoTransform::kOverrun; }
  size_t spare_capacity() const { return transform_.capacity(); }

  // Write the filter here, divided by length(), and then call TransformFilter.
  Signal filter() const { return Signal::In(response_.data(), capacity()); }
  void TransformFilter(Signal spare) const;

  // In place.
  void Run(Signal signal, Signal spare) const;

 private:
  // The twiddle factors come after the step on the way in, and before it on the way back.
  void TransformColumns(Signal x, bool twiddles_first) const;

  size_t rows_ = 1;
  PowerOfTwoTransform transform_;
  RootsOfUnity roots_;
  Buffer<float> response_;
};

}  // namespace kernels::ops
