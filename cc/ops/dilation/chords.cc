#include "cc/ops/dilation/chords.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "cc/base/arithmetic.h"

namespace kernels::ops {
namespace {

// Costs count the arrays that are read. Making a pass costs as much as two more of them.
constexpr int32_t kPassCost = 2;

// With that, a table grows most cheaply by this factor, or by a little more to reach its goal.
constexpr int32_t kFactor = 4;
constexpr int32_t kLastFactor = 6;

// Up to this many rows of a rectangle cost less than a taller table would.
constexpr int32_t kMostRows = 8;

// How many entries of a table cover a length.
int32_t Pieces(int32_t length, int32_t entry) { return (length - 1) / entry + 1; }

// The last piece overlaps the one before it.
size_t StartOfPiece(int32_t piece, int32_t length, int32_t entry) {
  return std::min(piece * entry, length - entry);
}

// The length of the chord that starts at a cell, or 0 where none does.
[[gnu::noinline]] int32_t ChordAt(const Cells& cells, int32_t row, int32_t left) {
  if (row < 0 || row >= cells.height) return 0;
  const uint8_t* const line = cells.first + row * cells.row_step;
  if (left > 0 && line[(left - 1) * cells.column_step] != 0) return 0;
  int32_t end = left;
  while (end < cells.width && line[end * cells.column_step] != 0) ++end;
  return end - left;
}

// Shell's sort takes a tenth of the code that std::sort does.
void SortBySize(std::span<Rectangle> rectangles) {
  const auto size = [](const Rectangle& each) { return int64_t{each.width} << 32 | each.height; };
  for (size_t gap = rectangles.size(); gap > 1;) {
    gap = gap / 3 + 1;
    for (size_t i = gap; i < rectangles.size(); ++i) {
      for (size_t j = i; j >= gap && size(rectangles[j]) < size(rectangles[j - gap]); j -= gap) {
        std::swap(rectangles[j], rectangles[j - gap]);
      }
    }
  }
}

}  // namespace

std::span<const Rectangle> FindRectangles(const Cells& cells, Rectangle* storage) {
  Rectangle* end = storage;
  for (int32_t top = 0; top < cells.height; ++top) {
    for (int32_t left = 0, width = 0; left < cells.width; left += width + 1) {
      width = ChordAt(cells, top, left);
      if (width == 0 || ChordAt(cells, top - 1, left) == width) continue;
      int32_t height = 1;
      while (ChordAt(cells, top + height, left) == width) ++height;
      *end++ = {width, height, top, left};
    }
  }
  SortBySize({storage, end});
  return {storage, end};
}

ChordPasses::ChordPasses(const FlatKernels& kernels, const ChordTile& tile,
                         std::span<const Rectangle> rectangles)
    : kernels_(kernels), tile_(tile) {
  // A box has no more use for its chords once it has columns of them.
  tall_.plane = rectangles.size() > 1 ? tile.plane_step : 0;
  int32_t width = 0;
  for (const Rectangle& rectangle : rectangles) {
    // Two pieces for a chord that few rows have are as cheap as it gets.
    if (rectangle.width > width && Pieces(rectangle.width, wide_.length) <= 2) waste_ = 0;
    width = rectangle.width;
    Widen(rectangle);
    if (rectangles.size() == 1 && CoverTallBox(rectangle)) return;
    Heighten(rectangle);
    Cover(rectangle);
  }
}

// Grows the table once going without has cost as much as growing does.
void ChordPasses::Widen(const Rectangle& rectangle) {
  const int32_t rows = std::min(rectangle.height, kMostRows);
  for (int32_t pieces; (pieces = Pieces(rectangle.width, wide_.length)) > 1;) {
    const int32_t length = pieces <= kLastFactor ? rectangle.width : wide_.length * kFactor;
    const int32_t cost = Pieces(length, wide_.length) + (wide_.is_in_use ? 2 : 1) * kPassCost;
    if (waste_ + int64_t{rows} * (pieces - Pieces(rectangle.width, length)) <= cost) {
      waste_ += rows * (pieces - 1);
      return;
    }
    // A row of padding stays as it is.
    const size_t end = std::min(tile_.image_end, tile_.in_bytes - (length - 1) * tile_.column_step);
    Grow(wide_, wide_, length, tile_.column_step, tile_.image_begin, end);
    tall_.length = 1;
    waste_ = 0;
  }
}

void ChordPasses::Heighten(const Rectangle& rectangle) {
  if (tall_.length > rectangle.height) tall_.length = 1;
  while (Pieces(rectangle.height, tall_.length) > kMostRows) {
    const Table from = tall_.length > 1 ? tall_ : Table{wide_.plane};
    const int32_t length = from.length * kFactor;
    Grow(tall_, from, length, tile_.row_step, 0, tile_.in_bytes - (length - 1) * tile_.row_step);
  }
}

// Makes the bytes from `begin` up to `end`, and a few more.
[[gnu::noinline]] void ChordPasses::Grow(Table& table, Table from, int32_t length, size_t step,
                                         size_t begin, size_t end) {
  if (table.is_in_use) Merge();
  std::array<size_t, kLastFactor> offsets;
  const int32_t pieces = Pieces(length, from.length);
#pragma nounroll
  for (int32_t i = 0; i < pieces; ++i) {
    offsets[i] = from.plane + StartOfPiece(i, length, from.length) * step;
  }
  if (begin < end) {
    kernels_.combine(tile_.planes + begin, std::span(offsets).first(pieces),
                     RoundUp(end - begin, kFlatStepBytes), tile_.planes + table.plane + begin);
  }
  table.length = length;
}

void ChordPasses::Cover(const Rectangle& rectangle) {
  Table& table = tall_.length > 1 ? tall_ : wide_;
  for (int32_t i = 0; i < Pieces(rectangle.height, tall_.length); ++i) {
    const size_t row = rectangle.top + StartOfPiece(i, rectangle.height, tall_.length);
    for (int32_t j = 0; j < Pieces(rectangle.width, wide_.length); ++j) {
      const size_t column = rectangle.left + StartOfPiece(j, rectangle.width, wide_.length);
      if (count_ == offsets_.size()) Merge();
      offsets_[count_++] = table.plane + row * tile_.row_step + column * tile_.column_step;
      table.is_in_use = true;
    }
  }
}

// Van Herk's method takes two passes, however tall the box is. Within blocks of its height, they
// make the extreme of the rows up to each row, and of those from it on. Any window is one of each.
// Returns false where growing a table is cheaper.
bool ChordPasses::CoverTallBox(const Rectangle& box) {
  const size_t step = tile_.row_step;
  if (box.height <= kFactor * kFactor || tile_.in_bytes % step != 0) return false;
  const size_t bytes = step - (box.width - 1) * tile_.column_step;
  if (bytes < kFlatStepBytes) return false;
  const auto combine = [&](std::initializer_list<size_t> offsets, size_t out) {
    kernels_.combine(tile_.planes, offsets, bytes, tile_.planes + out);
  };
  const size_t up_to = tile_.plane_step;
  const size_t block = box.height * step;
  for (size_t begin = 0; begin < tile_.in_bytes; begin += block) {
    const size_t end = std::min(begin + block, tile_.in_bytes);
    for (size_t row = begin; row < end; row += step) {
      combine({row == begin ? row : up_to + row - step, row}, up_to + row);
    }
    for (size_t row = end - step; row > begin; row -= step) combine({row - step, row}, row - step);
  }
  offsets_[0] = box.top * step + box.left * tile_.column_step;
  offsets_[1] = offsets_[0] + up_to + block - step;
  count_ = 2;
  return true;
}

[[gnu::noinline]] const std::byte* ChordPasses::Merge() {
  const size_t merged = 2 * tile_.plane_step;
  kernels_.combine(tile_.planes, offsets(), RoundUp(tile_.out_bytes, kFlatStepBytes),
                   tile_.planes + merged);
  offsets_[0] = merged;
  count_ = 1;
  wide_.is_in_use = tall_.is_in_use = false;
  return tile_.planes + merged;
}

}  // namespace kernels::ops
