// The input of a convolution as a matrix: a row for each output pixel, holding the inputs under the
// filter. It is never built. Rows point into the image, and only those on its edge are copied.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"
#include "cc/ops/conv/geometry.h"
#include "cc/ops/gemm/product.h"
#include "cc/runtime/memory.h"

namespace kernels::ops::conv {

class Patches {
 public:
  Patches(const Convolution& conv, const float* x);

  Status Prepare();

  // A segment is a line of the filter or, where its taps are not adjacent, one tap.
  size_t segments() const { return conv_.taps() / segment_taps_; }
  size_t segment_length() const { return segment_taps_ * conv_.in_channels; }

  // Rows count through the whole batch.
  void Locate(const gemm::RowRequest& request) const;

 private:
  // Locates one segment, which starts at `tap`, for the `outputs` of a line of the image. Returns
  // what is left of `scratch`.
  float* LocateInLine(const float* line, int32_t tap, Range outputs, const float** starts,
                      float* scratch) const;

  const Convolution& conv_;
  const float* x_;
  int32_t segment_taps_;
  Range interior_;
  Buffer<float> zeros_;
};

}  // namespace kernels::ops::conv
