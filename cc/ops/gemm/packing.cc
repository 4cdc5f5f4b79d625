#include "cc/ops/gemm/packing.h"

#include <array>
#include <cstring>

#include "cc/base/check.h"
#include "cc/ops/copy/block.h"
#include "cc/simd/loops.h"

namespace kernels::ops::gemm {
namespace {

using simd::kLanes;
using simd::Unroll;

// Panels are packed several at a time, so that each visit to a row reads whole cache lines.
constexpr size_t kStripWidth = 8 * kPanelWidth;

template <typename Row>
ALWAYS_INLINE void TransposeWith(const Row& row, size_t rows, size_t columns, float* to,
                                 size_t to_stride) {
  size_t r = 0;
  for (; r + kLanes <= rows; r += kLanes) {
    const std::array from = {row(r), row(r + 1), row(r + 2), row(r + 3)};
    simd::ForEachVector(columns, [&](size_t c, size_t lanes) INLINE_LAMBDA {
      std::array<simd::Vec<float>, kLanes> v;
      Unroll<kLanes>([&](auto i) INLINE_LAMBDA { v[i] = simd::LoadFirst(from[i] + c, lanes); });
      simd::Transpose(v[0], v[1], v[2], v[3]);
      Unroll<kLanes>([&](size_t i) INLINE_LAMBDA {
        if (i < lanes) simd::Store(to + (c + i) * to_stride + r, v[i]);
      });
    });
  }
  for (; r < rows; ++r) {
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t c = 0; c < columns; ++c) to[c * to_stride + r] = row(r)[c];
  }
}

MICRO_KERNEL void PackPanelsFromRows(const float* from, size_t row_stride, size_t rows,
                                     size_t columns, size_t depth, float* to) {
  const size_t whole = columns - columns % kPanelWidth;
  for (size_t first = 0; first < whole; first += kStripWidth) {
    const size_t end = std::min(first + kStripWidth, whole);
    for (size_t k = 0; k < rows; ++k) {
      for (size_t column = first; column < end; column += kPanelWidth) {
        simd::Copy(from + k * row_stride + column, kPanelWidth,
                   to + column * depth + k * kPanelWidth);
      }
    }
  }
  for (size_t k = 0; k < rows && whole < columns; ++k) {
    simd::Copy(from + k * row_stride + whole, columns - whole,
               to + whole * depth + k * kPanelWidth);
  }
}

// Packs the `rows` of one layer, which start at `from`.
void PackLayer(const float* from, const MatrixView& view, Interval rows, const PackedLayout& layout,
               float* packed) {
  const auto [depth, columns, panel_columns] = layout;
  float* panels = packed + rows.first * kPanelWidth;
  const auto contiguous = [&](size_t column) { return packed + column * depth + rows.first; };
  if (view.row_stride != 1) {
    PackPanelsFromRows(from, view.row_stride, rows.count, panel_columns, depth, panels);
    if (panel_columns == columns) return;
    return Transpose(from + panel_columns, view.row_stride, rows.count, columns - panel_columns,
                     contiguous(panel_columns), depth);
  }
  for (size_t column = 0; column < panel_columns; column += kPanelWidth) {
    Transpose(from + column * view.column_stride, view.column_stride,
              std::min(kPanelWidth, panel_columns - column), rows.count, panels + column * depth,
              kPanelWidth);
  }
  for (size_t column = panel_columns; column < columns; ++column) {
    simd::Copy(from + column * view.column_stride, rows.count, contiguous(column));
  }
}

// The rows from `done` on, of the `depth` that start at `first_row`, that lie in one layer.
Interval NextLayer(const MatrixView& view, size_t first_row, size_t done, size_t depth) {
  return PieceAt(done, view.layer_rows - (first_row + done) % view.layer_rows, depth);
}

// Copies each layer of each panel, and of each contiguous column, to or from the tensor.
[[gnu::noinline]] void MoveElements(bool packs, FromTo start, size_t size, const MatrixView& view,
                                    size_t first_row, const PackedLayout& layout) {
  const auto [depth, columns, panel_columns] = layout;
  const auto directed = [&](size_t in_tensor, size_t in_packed) {
    return (packs ? FromTo{in_tensor, in_packed} : FromTo{in_packed, in_tensor}) * size;
  };
  for (size_t done = 0; done < depth;) {
    const Interval rows = NextLayer(view, first_row, done, depth);
    for (size_t column = 0; column < columns;) {
      const size_t width = column < panel_columns ? kPanelWidth : 1;
      const size_t used = column < panel_columns ? std::min(width, panel_columns - column) : 1;
      CopyBlock({.start = start + directed(view.IndexOf(first_row + done, column),
                                           column * depth + done * width),
                 .cell_bytes = size,
                 .columns = used,
                 .column_step = directed(view.column_stride, 1),
                 .rows = rows.count,
                 .row_step = directed(view.row_stride, width)});
      column += used;
    }
    done = rows.end();
  }
}

}  // namespace

PackedMatrix Pack(const float* tensor, const MatrixView& view, size_t first_row,
                  const PackedLayout& layout, float* packed) {
  DCHECK(view.row_stride == 1 || view.column_stride == 1);
  if (layout.panel_columns % kPanelWidth != 0) {
    const size_t panel_size = layout.depth * kPanelWidth;
    simd::Fill(packed + layout.size() - panel_size, panel_size, 0);
  }
  for (size_t done = 0; done < layout.depth;) {
    const Interval rows = NextLayer(view, first_row, done, layout.depth);
    PackLayer(tensor + view.IndexOf(first_row + done, 0), view, rows, layout, packed);
    done = rows.end();
  }
  return {packed, layout};
}

void PackElements(size_t size, const void* tensor, const MatrixView& view, size_t first_row,
                  const PackedLayout& layout, void* packed) {
  if (layout.panel_columns % kPanelWidth != 0) {
    const size_t panel_bytes = layout.depth * kPanelWidth * size;
    std::memset(static_cast<std::byte*>(packed) + layout.size() * size - panel_bytes, 0,
                panel_bytes);
  }
  MoveElements(/*packs=*/true, AddressesOf(tensor, packed), size, view, first_row, layout);
}

void UnpackElements(size_t size, const void* packed, const PackedLayout& layout,
                    const MatrixView& view, size_t first_row, void* tensor) {
  MoveElements(/*packs=*/false, AddressesOf(packed, tensor), size, view, first_row, layout);
}

MICRO_KERNEL void Transpose(const float* from, size_t from_stride, size_t rows, size_t columns,
                            float* to, size_t to_stride) {
  TransposeWith([=](size_t r) { return from + r * from_stride; }, rows, columns, to, to_stride);
}

MICRO_KERNEL void TransposeIndirect(const float* const* from, size_t offset, size_t rows,
                                    size_t columns, float* to, size_t to_stride) {
  TransposeWith([=](size_t r) { return from[r] + offset; }, rows, columns, to, to_stride);
}

}  // namespace kernels::ops::gemm
