// Packing: the layout in which the micro-kernels read the right operand of a GEMM.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "cc/base/arithmetic.h"
#include "cc/simd/vec.h"

namespace kernels::ops::gemm {

constexpr size_t kPanelWidth = 2 * simd::kLanes;

// Some consecutive rows, columns or steps of depth.
struct Interval {
  size_t first;
  size_t count;

  size_t end() const { return first + count; }
};

// The piece of [0, total) that starts at `first`: `size` long, or as long as is left.
inline Interval PieceAt(size_t first, size_t size, size_t total) {
  return {first, std::min(size, total - first)};
}

// The size of the nearly equal pieces, none above `most`, that make up `total`.
inline size_t EvenPiece(size_t total, size_t most) {
  return DivideRoundingUp(total, DivideRoundingUp(total, most));
}

// The first `panel_columns` columns are in row-major panels of kPanelWidth, the last of which may
// be padded with zeros. Each other column is contiguous. So a matrix that is stored by columns is
// already packed, with no panels.
struct PackedLayout {
  size_t depth;
  size_t columns;
  size_t panel_columns;

  size_t whole_panel_columns() const { return panel_columns - panel_columns % kPanelWidth; }

  // How many values the matrix takes up, padding included.
  size_t size() const { return depth * std::max(columns, RoundUp(panel_columns, kPanelWidth)); }

  // The layout of some columns. They start at a multiple of kPanelWidth, which is
  // `part.first * depth` values into the matrix.
  PackedLayout Columns(Interval part) const {
    return {depth, part.count,
            std::min(part.count, panel_columns - std::min(part.first, panel_columns))};
  }
};

struct PackedMatrix {
  const float* data;
  PackedLayout layout;
};

// Where the values of a matrix are within a tensor. One of the first two strides is 1. The rows may
// come in layers that lie anywhere, as those of a filter's taps do.
struct MatrixView {
  size_t row_stride;
  size_t column_stride;
  size_t offset = 0;
  size_t layer_rows = SIZE_MAX;
  ptrdiff_t layer_stride = 0;

  size_t IndexOf(size_t row, size_t column) const {
    return offset + row / layer_rows * layer_stride + row % layer_rows * row_stride +
           column * column_stride;
  }

  MatrixView FromColumn(size_t column) const {
    MatrixView part = *this;
    part.offset += column * column_stride;
    return part;
  }
};

// Packs `layout.depth` rows of a matrix, from `first_row` on. Runs on the calling thread, as all of
// these do.
PackedMatrix Pack(const float* tensor, const MatrixView& view, size_t first_row,
                  const PackedLayout& layout, float* packed);

// The same for elements of `size` bytes, by the general loops of the strided copy, and its reverse.
void PackElements(size_t size, const void* tensor, const MatrixView& view, size_t first_row,
                  const PackedLayout& layout, void* packed);
void UnpackElements(size_t size, const void* packed, const PackedLayout& layout,
                    const MatrixView& view, size_t first_row, void* tensor);

// to[c * to_stride + r] = from[r * from_stride + c].
void Transpose(const float* from, size_t from_stride, size_t rows, size_t columns, float* to,
               size_t to_stride);

// The same for rows that lie anywhere: to[c * to_stride + r] = from[r][offset + c].
void TransposeIndirect(const float* const* from, size_t offset, size_t rows, size_t columns,
                       float* to, size_t to_stride);

}  // namespace kernels::ops::gemm
