// The inner loops of the strided copy. Each moves one block: a grid of cells, each a run of bytes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/path_counter.h"

namespace kernels::ops {

// An address on each side of a copy, or a step in bytes. Unsigned, so that a backward step, or one
// across more than 2 GiB, wraps round to the right place.
struct FromTo {
  uintptr_t from;
  uintptr_t to;

  FromTo operator+(FromTo step) const { return {from + step.from, to + step.to}; }
  FromTo operator*(size_t steps) const { return {from * steps, to * steps}; }
  bool operator==(const FromTo&) const = default;
};

inline FromTo AddressesOf(const void* from, void* to) {
  return {reinterpret_cast<uintptr_t>(from), reinterpret_cast<uintptr_t>(to)};
}

// Has at least one row, column and byte. No byte that it writes is read, or written by another
// cell.
struct Block {
  FromTo start;
  size_t cell_bytes;
  size_t columns;
  FromTo column_step;
  size_t rows = 1;
  FromTo row_step = {};
};

struct BlockLoop {
  void (*copy)(const Block&);
  PathCounter path;
};

// The best loop for the block's sizes and steps, wherever it starts.
BlockLoop& LoopFor(const Block& block);

// Copies on the calling thread.
inline void CopyBlock(const Block& block) { LoopFor(block).copy(block); }

}  // namespace kernels::ops
