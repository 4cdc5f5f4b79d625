// The input of a convolution as a matrix, with a row for each output pixel that holds the inputs
// under the filter. That matrix, known as im2col, is never built: an indirection buffer points into
// the image, and only the windows that cross its left or right edge are copied.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/ops/conv/convolution.h"
#include "cc/ops/gemm/gemm.h"

namespace kernels::ops::conv {

class Im2col {
 public:
  void Prepare(const Convolution& conv, ScratchLayout& scratch);

  // A segment is a line of the filter or, where the inputs of its taps are not adjacent, one tap.
  static int32_t TapsPerSegment(const Convolution& conv) {
    return conv.window.columns.dilation == 1 && conv.groups == 1 ? conv.window.columns.filter : 1;
  }
  size_t segments() const { return segments_; }
  size_t segment_length() const { return segment_length_; }
  bool copies_rows() const { return segment_taps_ > 1 && interior_.size() < window_.columns.out; }

  // To be called at the start of each run.
  void FillPadding(std::byte* scratch) const;

  // `x` points at the first channel of a group. Rows count through the whole batch.
  void Locate(const float* x, std::byte* scratch, const gemm::RowRequest& request) const;

 private:
  // Locates the segment that starts at `tap`, for the `outputs` of a line of the image. Moves
  // `copies` past what it uses.
  void LocateInLine(const float* line, const float* zeros, int32_t tap, Range outputs,
                    const float** pointers, float*& copies) const;

  Window window_;
  size_t channels_;
  int32_t segment_taps_;
  size_t segments_;
  size_t segment_length_;
  Range interior_;
  ScratchArray<float> zeros_;
};

}  // namespace kernels::ops::conv
