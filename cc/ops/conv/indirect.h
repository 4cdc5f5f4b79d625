// Convolution as a GEMM for each group: the windows times the filter.
#pragma once

#include <cstddef>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/conv/im2col.h"
#include "cc/ops/gemm/gemm.h"

namespace kernels::ops::conv {

// The part of an operator that does so. Each sum is made from its own window alone.
class IndirectGemm {
 public:
  void Prepare(const Forward& conv, Weights filter, ScratchLayout& scratch);

  bool ReadsWeights() const { return gemm_.ReadsWeights(); }

  // Makes the output pixels that are `chosen`, or all. Leaves `epilogue.Finish()` to the caller.
  void Run(const Arguments& arguments, const Epilogue::Bound& epilogue,
           const bool* chosen = nullptr) const;

 private:
  size_t group_inputs_;
  Im2col im2col_;
  gemm::Gemm gemm_;
};

}  // namespace kernels::ops::conv
