// The extreme under a flat element, by its chords: the runs of cells in its rows.
//
// As in Urbach and Wilkinson's method, a table holds the extreme of every run of some length, and a
// longer chord is a few overlapping entries of it. Chords are taken from the shortest up, so that
// one table serves them all, growing in place. Equal chords in adjacent rows make a rectangle, and
// a second table does the same for a tall one down the columns. So a box or a cross costs by the
// logarithm of its size, and a disc by its rows.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/ops/dilation/flat_kernels.h"

namespace kernels::ops {

// A view of an element's cells. Its steps may be negative.
struct Cells {
  const uint8_t* first;
  int32_t height;
  int32_t width;
  ptrdiff_t row_step;
  ptrdiff_t column_step;
};

struct Rectangle {
  int32_t width;
  int32_t height;
  int32_t top;
  int32_t left;
};

// Cuts the cells that are not 0 into rectangles, ordered by width and then height. There are at
// most half as many for each row as it has cells, rounded up.
std::span<const Rectangle> FindRectangles(const Cells& cells, Rectangle* storage);

// A padded piece of an image in scratch. Its rows follow each other, so a pass takes it as one long
// array, however narrow it is. What the pass makes of the ends of rows is never used.
struct ChordTile {
  // Each plane is followed by room for kFlatStepBytes. The first holds the image.
  static constexpr int32_t kPlanes = 3;

  std::byte* planes;
  size_t plane_step;
  size_t in_bytes;
  // The rows before and after these bytes are padding.
  size_t image_begin;
  size_t image_end;
  // Up to the last value of the result.
  size_t out_bytes;
  // In bytes, from one cell of the element to the next.
  size_t row_step;
  size_t column_step;
};

// Makes the passes over one tile. The result is then the extreme of a few arrays in its planes.
class ChordPasses {
 public:
  // `rectangles` is not empty. Within a single one, the first cell in row-major order wins a tie.
  ChordPasses(const FlatKernels& kernels, const ChordTile& tile,
              std::span<const Rectangle> rectangles);

  // Where those arrays are, from the first plane.
  std::span<const size_t> offsets() const { return {offsets_.data(), count_}; }

  // Combines them, and returns the one that is left.
  const std::byte* Merge();

 private:
  // Each value of a table is the extreme of `length` cells from there on.
  struct Table {
    size_t plane = 0;
    int32_t length = 1;
    // Whether any of the offsets lies in it, so that it cannot grow before they are merged.
    bool is_in_use = false;
  };

  void Widen(const Rectangle& rectangle);
  void Heighten(const Rectangle& rectangle);
  void Grow(Table& table, Table from, int32_t length, size_t step, size_t begin, size_t end);
  void Cover(const Rectangle& rectangle);
  bool CoverTallBox(const Rectangle& box);

  FlatKernels kernels_;
  ChordTile tile_;
  // Of chords, and of columns of those chords.
  Table wide_;
  Table tall_;
  // How many arrays a wider table would have saved so far.
  int32_t waste_ = 0;
  // More rows than this would push each other out of the first-level cache.
  std::array<size_t, 48> offsets_;
  size_t count_ = 0;
};

}  // namespace kernels::ops
