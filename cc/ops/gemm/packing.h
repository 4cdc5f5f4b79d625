// The layout in which the micro-kernels read the right operand of a product.
#pragma once

#include <algorithm>
#include <cstddef>

#include "cc/simd/vec.h"

namespace kernels::ops::gemm {

constexpr size_t kPanelWidth = 2 * simd::kLanes;

// A matrix of `depth` rows, with no padding. The first `panel_columns` columns are in row-major
// panels of kPanelWidth, and each of the others is contiguous. So a transposed matrix, as it
// stands, is one with no panels.
struct PackedMatrix {
  const float* data;
  size_t depth;
  size_t columns;
  size_t panel_columns = columns - columns % kPanelWidth;

  // `first` is a multiple of kPanelWidth.
  PackedMatrix Columns(size_t first, size_t count) const {
    return {data + first * depth, depth, count,
            std::min(count, panel_columns - std::min(first, panel_columns))};
  }
};

// A dense matrix of `depth` rows, stored by rows or, if `transposed`, by columns.
struct Matrix {
  const float* data;
  size_t depth;
  size_t columns;
  bool transposed = false;
};

// Fills `depth * columns` values, on the calling thread.
PackedMatrix Pack(const Matrix& matrix, float* packed);

// Packs `count` matrices that follow one another, in parallel.
void PackAll(const Matrix& first, size_t count, float* packed);

// to[c * to_stride + r] = from[r * from_stride + c], on the calling thread.
void Transpose(const float* from, size_t from_stride, size_t rows, size_t columns, float* to,
               size_t to_stride);

// The same for rows that lie anywhere: to[c * to_stride + r] = starts[r][offset + c].
void TransposeRows(const float* const* starts, size_t offset, size_t rows, size_t columns,
                   float* to, size_t to_stride);

}  // namespace kernels::ops::gemm
