// The micro-kernels of GEMM: a few rows times a packed matrix, on the calling thread. Nearly every
// convolution and matrix product comes down to these.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cc/ops/candidates.h"
#include "cc/ops/gemm/destination.h"
#include "cc/ops/gemm/packing.h"

namespace kernels::ops::gemm {

// V8 allocates 15 vector registers on x86. A row of a tile takes two for its sums and the operands
// take three, and without fused multiply-add each product takes one more.
#if defined(__wasm_relaxed_simd__)
constexpr size_t kTileRows = 6;
#elif defined(__wasm_simd128__)
constexpr size_t kTileRows = 5;
#else
constexpr size_t kTileRows = 1;
#endif

// The left operand, as an indirection buffer. A row is `segments` runs of `length` values, such as
// the lines of an image under a filter, and run `s` of row `r` starts at `pointers[s * stride +
// r]`. The rows that round `rows` up to whole tiles must be readable too. Their results are
// dropped.
struct IndirectMatrix {
  const float* const* pointers;
  size_t rows;
  size_t length;
  size_t segments = 1;
  size_t stride = 0;
};

// Points at `count` places that are `step` apart.
inline void PointAt(const float* first, size_t step, size_t count, const float** pointers) {
  for (size_t i = 0; i < count; ++i) pointers[i] = first + i * step;
}

// Fills `pointers` for an ordinary matrix.
inline IndirectMatrix PointAtRows(const float* matrix, size_t row_stride, size_t rows,
                                  size_t length, const float** pointers) {
  PointAt(matrix, row_stride, rows, pointers);
  PointAt(matrix, 0, RoundUp(rows, kTileRows) - rows, pointers + rows);
  return {pointers, rows, length};
}

// How many of `columns` should be packed in panels, to meet rows of `segments` runs of `length`.
size_t PanelColumnsFor(size_t columns, size_t length, size_t segments = 1);

class CompressedTile;

// A result depends only on its own row and column, so callers may cut their work between any rows,
// and between any panels. A right operand that is finite may come with a place for compressed
// tiles.
void MultiplyBlock(const IndirectMatrix& left, const PackedMatrix& right, const Destination& out,
                   CompressedTile* compressed = nullptr);

// One tile of rows times whole panels, for the trials of wide_tiles.h.
void MultiplyTile(const IndirectMatrix& left, const PackedMatrix& right, const Destination& out,
                  bool is_wide);

// As how many columns so many cost. Those beyond the whole panels leave lanes or units idle.
constexpr double PaddedColumns(size_t columns) {
  return columns + (columns % kPanelWidth != 0 ? 1.5 : 0);
}

// In cycles, at two vector multiply-adds a cycle and a little overhead.
constexpr int64_t CostOfMultiplyAdds(int64_t count) { return count / 6 + 1; }

// Of one row of the left operand. Starting and storing a sum costs as much as a few steps.
constexpr Cycles CostOfRow(size_t depth, size_t columns) {
  return (depth + 4.0) * PaddedColumns(columns) / 6;
}

}  // namespace kernels::ops::gemm
