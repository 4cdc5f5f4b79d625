// Keeps the error of Winograd's algorithm within a bound that an output's own window sets.
//
// Every input of a tile has a part in the rounding of all its outputs. So an output is drowned
// where its tile holds a far larger input than its window does: beside a mark for missing data, or
// at the edge of a faint or empty region. Which outputs those are follows from the input and the
// shapes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/ops/conv/winograd_tiling.h"
#include "cc/ops/nested_operator.h"

namespace kernels::ops::conv::winograd {

class Guard {
 public:
  Status Prepare(const Convolution& conv, const Tiling& tiling, ScratchLayout& scratch);

  // Finds the largest magnitude in each window.
  void Measure(const Arguments& arguments) const;

  // To follow Measure and a run whose sums were all finite. Stores anew the drowned outputs whose
  // windows are all zeros. Returns a flag for each output pixel, set for the other drowned ones, or
  // null if there is none.
  const bool* FindDrowned(const Arguments& arguments, const Epilogue::Bound& epilogue) const;

 private:
  bool FindInStrip(const Arguments& arguments, const Epilogue::Bound& epilogue, size_t strip) const;

  Convolution conv_;
  // The outputs of a tile. A strip is a row of tiles.
  int32_t tile_height_;
  int32_t tile_width_;
  ScratchArray<float> pixel_magnitudes_;
  ScratchArray<float> window_magnitudes_;
  ScratchArray<bool> drowned_;
  NestedOperator max_pool_;
};

}  // namespace kernels::ops::conv::winograd
