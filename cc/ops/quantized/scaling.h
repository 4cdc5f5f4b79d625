// The front of an integer product's fusion: a cast to float32, and then a factor. Its micro-kernel
// takes those over, and what is left is an epilogue like any other.
#pragma once

#include <cstddef>

#include "cc/ops/epilogue.h"

namespace kernels::ops::quantized {

class Scaling {
 public:
  // Removes from `fusion` what it takes.
  void Prepare(Fusion& fusion, size_t channels, ScratchLayout& scratch);

  // One for each channel, or null where the sums stay integers. To be called once for each run.
  const float* Factors(const Arguments& arguments) const;

 private:
  bool converts_ = false;
  // 0 for none.
  Expression::Value factor_ = 0;
  // How many times a single factor has to be repeated, or 0.
  size_t repeats_ = 0;
  ScratchArray<float> repeated_;
};

}  // namespace kernels::ops::quantized
