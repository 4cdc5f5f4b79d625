// The inner loops of the strided copy. Each moves one block: a grid of cells, each a run of bytes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernels::ops {

// An address on each side of a copy, or a step in bytes. Unsigned, so that a backward step, or one
// across more than 2 GiB, wraps round to the right place.
struct Cursor {
  uintptr_t from;
  uintptr_t to;

  Cursor operator+(Cursor step) const { return {from + step.from, to + step.to}; }
  Cursor operator*(size_t steps) const { return {from * steps, to * steps}; }
  bool operator==(const Cursor&) const = default;
};

inline Cursor CursorAt(const void* from, void* to) {
  return {reinterpret_cast<uintptr_t>(from), reinterpret_cast<uintptr_t>(to)};
}

// Has at least one row, column and byte. No byte that it writes is read, or written by another
// cell.
struct Block {
  Cursor start;
  size_t cell_bytes;
  size_t columns;
  Cursor column_step;
  size_t rows = 1;
  Cursor row_step = {};
};

// Copies on the calling thread, with the best loop for the block's steps.
void CopyBlock(const Block& block);

}  // namespace kernels::ops
