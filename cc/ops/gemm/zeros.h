// Finds the zeros of a product's operands, so that it can skip them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/ops/gemm/microkernels.h"

namespace kernels::ops::gemm {

size_t CountZeros(const float* values, size_t count);

// Zero times anything else is NaN, so zeros may be skipped only where they meet finite values.
bool AllFinite(const float* values, size_t count);

// A tile of the left operand, without the steps at which all its rows are zero. After a ReLU these
// are common, since neighbouring pixels tend to have their zeros in the same channels.
class CompressedTile {
 public:
  // Zeros round the steps up to a multiple of this, and never to none.
  static constexpr size_t kStepMultiple = simd::kLanes;

  static constexpr size_t WorkspaceSize(size_t depth) { return (kTileRows + 1) * Stride(depth); }

  // For rows of `depth` that meet so many `columns`.
  CompressedTile(size_t depth, size_t columns, float* workspace);

  // Returns false, as early as it can tell, where the tile has too few zeros to gain by it.
  bool Compress(const IndirectMatrix& left, size_t first_row);

  const float* row(size_t index) const { return rows_ + index * stride_; }
  // For each step, the offset in bytes of its row within a panel.
  const uint32_t* offsets() const { return offsets_; }
  size_t steps() const { return steps_; }
  bool was_used() const { return was_used_; }

 private:
  static constexpr size_t Stride(size_t depth) { return depth + 2 * simd::kLanes; }

  void Append(const float* const* rows, Interval steps, size_t first_step);

  float* rows_;
  uint32_t* offsets_;
  size_t stride_;
  size_t steps_ = 0;
  float zeros_needed_;
  bool was_used_ = false;
};

}  // namespace kernels::ops::gemm
