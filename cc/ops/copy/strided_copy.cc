#include "cc/ops/copy/strided_copy.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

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

// Calling a block's loop costs about as much as moving this many small cells.
constexpr int64_t kFewCells = 32;

// The axis beyond `column_axis` of which a tile can take the most steps, if it is to hold all of
// the axes inside that one.
int32_t LongestInTile(const Nest& nest, int32_t column_axis, int32_t tile_cells) {
  int32_t longest = column_axis + 1;
  int32_t most_steps = 0;
  for (int32_t i = longest; i < nest.rank(); ++i) {
    tile_cells /= nest.axis(i - 1).extent;
    const int32_t steps = std::min(nest.axis(i).extent, tile_cells);
    if (steps <= most_steps) continue;
    longest = i;
    most_steps = steps;
  }
  return longest;
}

class CopyOperator final : public Operator {
 public:
  explicit CopyOperator(const CopyLayout& layout) : copy_(layout) {}

  void Run(const Arguments& arguments) const override {
    copy_.Run(arguments.input<void>(), arguments.output<void>());
  }

 private:
  StridedCopy copy_;
};

}  // namespace

void CopyLayout::AddOuterAxis(int32_t extent, ptrdiff_t from_stride, ptrdiff_t to_stride) {
  if (nest.count() != 0) nest.AddOuterAxis(extent, {from_stride, to_stride});
}

StridedCopy::StridedCopy(const CopyLayout& layout) : element_bytes_(layout.element_bytes) {
  const Nest& nest = layout.nest;
  if (nest.count() == 0) return;

  // A contiguous run is one cell, unless it is long enough to be shared out as columns.
  const Nest::Axis& run = nest.axis(0);
  const bool run_is_cell =
      run.strides == Nest::Offsets{1, 1} && run.extent * element_bytes_ <= kCopyTileBytes;
  const size_t cell_bytes = element_bytes_ * (run_is_cell ? run.extent : 1);
  const auto tile_cells = static_cast<int32_t>(kCopyTileBytes / cell_bytes);

  // Columns follow the destination. Rows follow the source where small cells would waste its lines.
  const int32_t column_axis = run_is_cell ? 1 : 0;
  const Nest::Axis columns = AxisOf(nest, column_axis);
  const int32_t nearest = NearestInSource(nest, column_axis);
  const bool transposes = nearest != column_axis && cell_bytes < kCacheLine;
  int32_t row_axis = transposes ? nearest : column_axis + 1;
  // Where that gives tiny blocks, rows follow a long axis, and the blocks of one stretch of it take
  // turns while it is cached.
  int32_t blocks_in_turn = 1;
  if (columns.extent * int64_t{AxisOf(nest, row_axis).extent} < kFewCells) {
    row_axis = LongestInTile(nest, column_axis, tile_cells);
    for (int32_t i = column_axis + 1; i < row_axis; ++i) blocks_in_turn *= nest.axis(i).extent;
  }
  const Nest::Axis rows = AxisOf(nest, row_axis);

  const auto widest = transposes ? std::max<int32_t>(kTransposedRowBytes / cell_bytes,
                                                     tile_cells / rows.extent / 16 * 16)
                                 : tile_cells;
  const int32_t tile_columns = std::min(columns.extent, widest);
  const int32_t tile_rows = std::min(rows.extent, tile_cells / tile_columns / blocks_in_turn);

  const auto add_axes = [&](int32_t begin, int32_t end) {
    for (int32_t i = begin; i < end; ++i) {
      const auto& [extent, strides] = nest.axis(i);
      if (i != row_axis) tiles_.AddOuterAxis(extent, {strides[0], strides[1], 0, 0});
    }
  };
  const int32_t first_outer_axis = blocks_in_turn > 1 ? row_axis : column_axis + 1;
  if (tile_columns < columns.extent) {
    tiles_.AddOuterAxis(
        DivideRoundingUp(columns.extent, tile_columns),
        {columns.strides[0] * tile_columns, columns.strides[1] * tile_columns, tile_columns, 0});
  }
  add_axes(column_axis + 1, first_outer_axis);
  if (tile_rows < rows.extent) {
    tiles_.AddOuterAxis(DivideRoundingUp(rows.extent, tile_rows),
                        {rows.strides[0] * tile_rows, rows.strides[1] * tile_rows, 0, tile_rows});
  }
  add_axes(first_outer_axis, nest.rank());

  columns_ = columns.extent;
  rows_ = rows.extent;
  tile_ = {layout.first,
           cell_bytes,
           static_cast<size_t>(tile_columns),
           layout.InBytes(columns.strides),
           static_cast<size_t>(tile_rows),
           layout.InBytes(rows.strides)};
  BlockLoop& loop = LoopFor(tile_);
  Count(loop.path);
  loop_ = &loop;
}

void StridedCopy::Run(const void* from, void* to) const {
  if (loop_ == nullptr) return;
  Block first = tile_;
  first.start = first.start + AddressesOf(from, to);
  if (tiles_.count() == 1) return loop_->copy(first);

  const auto copy_tile = [&](const LoopNest<4>::Offsets& place) {
    const auto [from_offset, to_offset, column, row] = place;
    const FromTo offsets{static_cast<uintptr_t>(from_offset), static_cast<uintptr_t>(to_offset)};
    Block tile = first;
    tile.start = tile.start + offsets * element_bytes_;
    tile.columns = std::min(tile.columns, columns_ - column);
    tile.rows = std::min(tile.rows, rows_ - row);
    CopyBlock(tile);
  };
  ParallelFor(tiles_.count(), CostOfCopying(first.cell_bytes * first.columns * first.rows),
              [&](size_t begin, size_t end, size_t) { tiles_.ForEach(begin, end, copy_tile); });
}

OperatorPtr PrepareCopy(const CopyLayout& layout) { return OperatorPtr(new CopyOperator(layout)); }

void Repeat(DType dtype, const void* from, size_t count, size_t times, void* to) {
  static constexpr Complex kZeroOfAnyType{};
  if (count == 1 && std::memcmp(from, &kZeroOfAnyType, SizeOf(dtype)) == 0) {
    return FillWithZeros(dtype, times, to);
  }
  CopyLayout layout(dtype);
  layout.AddOuterAxis(static_cast<int32_t>(count), 1, 1);
  layout.AddOuterAxis(static_cast<int32_t>(times), 0, static_cast<ptrdiff_t>(count));
  StridedCopy(layout).Run(from, to);
}

void FillWithZeros(DType dtype, size_t count, void* to) {
  const size_t bytes = count * SizeOf(dtype);
  const size_t tiles = DivideRoundingUp(bytes, kCopyTileBytes);
  ParallelFor(tiles, CostOfCopying(kCopyTileBytes) / 2, [=](size_t begin, size_t end, size_t) {
    const size_t first = begin * kCopyTileBytes;
    const size_t last = end == tiles ? bytes : end * kCopyTileBytes;
    std::memset(static_cast<std::byte*>(to) + first, 0, last - first);
  });
}

OperatorPtr PrepareZeros(DType dtype, size_t count) {
  return MakeOperator(
      [=](const Arguments& arguments) { FillWithZeros(dtype, count, arguments.output<void>()); });
}

}  // namespace kernels::ops
