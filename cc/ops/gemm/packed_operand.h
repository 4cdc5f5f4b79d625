// The right operand of a GEMM where it is constant: packed once, and shared through the cache.
#pragma once

#include <cstddef>

#include "cc/ops/gemm/packing.h"
#include "cc/ops/gemm/weight_formats.h"
#include "cc/runtime/paths.h"
#include "cc/runtime/weight_cache.h"

namespace kernels::ops::gemm {

// Where the values of a right operand are in its tensor, which they fill, and where in its panels.
// For each matrix those have a packed matrix for each block of the depth.
struct OperandLayout {
  PackedLayout LayoutOf(size_t steps) const { return {steps, whole.columns, whole.panel_columns}; }

  size_t OffsetOfBlock(size_t matrix, Interval steps, Interval columns) const {
    return LayoutOf(matrix * whole.depth + steps.first).size() + columns.first * steps.count;
  }

  MatrixView ViewOf(size_t matrix, Interval columns) const {
    MatrixView part = view.FromColumn(columns.first);
    part.offset += matrix * matrix_stride;
    return part;
  }

  // The first matrix, how many there are, and how far apart.
  MatrixView view;
  size_t matrices;
  size_t matrix_stride;
  PackedLayout whole;
  size_t block_depth;
  const WeightFormat* format;
};

class PackedOperand {
 public:
  // Packs in panels or, if the weights are float32, mostly zeros and meet enough `rows`, as a
  // sparse matrix. Where the cache or the heap has no room it has neither, and the run does
  // without. Panels may be in a smaller format, which `given` then has.
  void Prepare(OperandLayout& given, const Weights& weights, size_t rows);

  const std::byte* panels() const { return panels_.get<std::byte>(); }
  const void* sparse() const {
    return IsBuilt(Path::kSparseWeights) ? sparse_.get<void>() : nullptr;
  }
  bool is_finite() const { return is_finite_; }

 private:
  CachedPacking panels_;
  CachedPacking sparse_;
  bool is_finite_ = false;
};

}  // namespace kernels::ops::gemm
