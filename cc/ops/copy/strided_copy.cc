#include "cc/ops/copy/strided_copy.h"

#include <algorithm>
#include <cstdlib>

#include "cc/ops/copy/block.h"

namespace kernels::ops {
namespace {

using Nest = LoopNest<2>;

constexpr size_t kCacheLine = 64;

// A transposing tile writes at least this much of each row: whole cache lines, of few enough
// columns that their lines in the source all stay cached.
constexpr size_t kTransposedRowBytes = 128;

Nest::Axis AxisOf(const Nest& nest, int32_t index) {
  return index < nest.rank() ? nest.axis(index) : Nest::Axis{1, {}};
}

// The axis from `first` outwards that takes the shortest steps through the source.
int32_t NearestInSource(const Nest& nest, int32_t first) {
  int32_t nearest = first;
  for (int32_t i = first + 1; i < nest.rank(); ++i) {
    const ptrdiff_t distance = std::abs(nest.axis(i).strides[0]);
    if (distance != 0 && distance < std::abs(nest.axis(nearest).strides[0])) nearest = i;
  }
  return nearest;
}

}  // namespace

void StridedCopy::AddOuterAxis(int32_t extent, ptrdiff_t from_stride, ptrdiff_t to_stride) {
  if (nest_.count() != 0) nest_.AddOuterAxis(extent, {from_stride, to_stride});
}

void StridedCopy::Run() const {
  if (nest_.count() == 0) return;
  const auto in_bytes = [&](ptrdiff_t from, ptrdiff_t to) {
    return Cursor{static_cast<uintptr_t>(from), static_cast<uintptr_t>(to)} * element_bytes_;
  };

  // A contiguous run is one cell, unless it is long enough to be shared out as columns.
  const Nest::Axis& run = nest_.axis(0);
  const bool run_is_cell =
      run.strides == Nest::Offsets{1, 1} && run.extent * element_bytes_ <= kCopyTileBytes;
  const size_t cell_bytes = element_bytes_ * (run_is_cell ? run.extent : 1);

  // Columns follow the destination. Rows follow the source where small cells would waste its lines.
  const int32_t column_axis = run_is_cell ? 1 : 0;
  const int32_t nearest = NearestInSource(nest_, column_axis);
  const bool transposes = nearest != column_axis && cell_bytes < kCacheLine;
  const int32_t row_axis = transposes ? nearest : column_axis + 1;
  const Nest::Axis columns = AxisOf(nest_, column_axis);
  const Nest::Axis rows = AxisOf(nest_, row_axis);

  const auto tile_cells = static_cast<int32_t>(kCopyTileBytes / cell_bytes);
  const auto widest = transposes ? std::max<int32_t>(kTransposedRowBytes / cell_bytes,
                                                     tile_cells / rows.extent / 16 * 16)
                                 : tile_cells;
  const int32_t tile_columns = std::min(columns.extent, widest);
  const int32_t tile_rows = std::min(rows.extent, tile_cells / tile_columns);

  // Each tile has an offset on each side, a first column and a first row.
  LoopNest<4> tiles;
  if (tile_columns < columns.extent) {
    tiles.AddOuterAxis(
        DivideRoundingUp(columns.extent, tile_columns),
        {columns.strides[0] * tile_columns, columns.strides[1] * tile_columns, tile_columns, 0});
  }
  if (tile_rows < rows.extent) {
    tiles.AddOuterAxis(DivideRoundingUp(rows.extent, tile_rows),
                       {rows.strides[0] * tile_rows, rows.strides[1] * tile_rows, 0, tile_rows});
  }
  for (int32_t i = column_axis + 1; i < nest_.rank(); ++i) {
    const auto& [extent, strides] = nest_.axis(i);
    if (i != row_axis) tiles.AddOuterAxis(extent, {strides[0], strides[1], 0, 0});
  }

  const Cursor start = CursorAt(from_, to_) + in_bytes(first_[0], first_[1]);
  const Cursor column_step = in_bytes(columns.strides[0], columns.strides[1]);
  const Cursor row_step = in_bytes(rows.strides[0], rows.strides[1]);
  const auto copy_tile = [&](const LoopNest<4>::Offsets& tile) {
    const auto [from, to, column, row] = tile;
    CopyBlock({start + in_bytes(from, to), cell_bytes,
               std::min<size_t>(tile_columns, columns.extent - column), column_step,
               std::min<size_t>(tile_rows, rows.extent - row), row_step});
  };
  if (tiles.count() == 1) return copy_tile({});
  ParallelFor(tiles.count(), CostOfCopying(cell_bytes * tile_columns * tile_rows),
              [&](size_t begin, size_t end, size_t) { tiles.ForEach(begin, end, copy_tile); });
}

void Repeat(DType dtype, const void* from, size_t count, size_t times, void* to) {
  StridedCopy copy(dtype, from, to);
  copy.AddOuterAxis(static_cast<int32_t>(count), 1, 1);
  copy.AddOuterAxis(static_cast<int32_t>(times), 0, static_cast<ptrdiff_t>(count));
  copy.Run();
}

void FillWithZeros(DType dtype, size_t count, void* to) {
  static constexpr Complex kZeroOfAnyType{};
  Repeat(dtype, &kZeroOfAnyType, 1, count, to);
}

}  // namespace kernels::ops
