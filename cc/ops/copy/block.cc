#include "cc/ops/copy/block.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "cc/base/check.h"
#include "cc/ops/copy/bytes.h"
#include "cc/simd/loops.h"
#include "cc/simd/vec.h"

namespace kernels::ops {
namespace {

using simd::Shuffle;
using Word = uint32_t;
using Words = simd::Vec<Word>;

constexpr size_t kWord = sizeof(Word);
constexpr size_t kLanes = simd::kLanes;

// NOLINTNEXTLINE(performance-no-int-to-ptr)
ALWAYS_INLINE uint8_t* Bytes(uintptr_t address) { return reinterpret_cast<uint8_t*>(address); }

ALWAYS_INLINE Words LoadWords(uintptr_t address) {
  return simd::Load(reinterpret_cast<const Word*>(Bytes(address)));
}

ALWAYS_INLINE void StoreWords(uintptr_t address, Words words) {
  simd::Store(reinterpret_cast<Word*>(Bytes(address)), words);
}

// Calls `body(addresses)` for each group of kLanes among `count` steps, which is at least kLanes.
// The last group overlaps the one before it: copying twice is cheaper than a tail.
template <typename Body>
ALWAYS_INLINE void ForEachGroup(FromTo start, size_t count, FromTo step, const Body& body) {
  const FromTo last = start + step * (count - kLanes);
  const FromTo group_step = step * kLanes;
  for (size_t left = (count - 1) / kLanes; left > 0; --left, start = start + group_step)
    body(start);
  body(last);
}

template <typename Body>
ALWAYS_INLINE void ForEachStep(FromTo start, size_t count, FromTo step, const Body& body) {
  do {
    body(start);
    start = start + step;
  } while (--count > 0);
}

template <typename Copy>
MICRO_KERNEL void CopyCellsWith(const Block& cells, Copy copy) {
  const Block block = cells;  // A local cannot alias the output, so it stays in registers.
  ForEachStep(block.start, block.rows, block.row_step, [&](FromTo row) INLINE_LAMBDA {
    ForEachStep(row, block.columns, block.column_step,
                [&](FromTo cell) INLINE_LAMBDA { copy(Bytes(cell.from), Bytes(cell.to)); });
  });
}

// Takes any block.
void CopyCells(const Block& cells) {
  Block block = cells;
  // A loop of a few short cells is mostly overhead.
  if (block.columns < kLanes && block.rows > block.columns && block.cell_bytes <= 64) {
    std::swap(block.columns, block.rows);
    std::swap(block.column_step, block.row_step);
  }
  WithRunCopier(block.cell_bytes, [&](auto copy) { CopyCellsWith(block, copy); });
}

// The cells of each row lie one after another on both sides.
void CopyRows(const Block& block) {
  CopyCells({block.start, block.cell_bytes * block.columns, block.rows, block.row_step});
}

void RepeatBytes(const Block& block) {
  ForEachStep(block.start, block.rows, block.row_step,
              [&](FromTo row) { std::memset(Bytes(row.to), *Bytes(row.from), block.columns); });
}

// The loops below take cells of one word, which each row writes one after another.

template <typename Read>
MICRO_KERNEL void WriteRows(const Block& words, Read read) {
  const Block block = words;
  ForEachStep(block.start, block.rows, block.row_step, [&](FromTo row) INLINE_LAMBDA {
    ForEachGroup(row, block.columns, block.column_step,
                 [&](FromTo group) INLINE_LAMBDA { StoreWords(group.to, read(group.from)); });
  });
}

void RepeatWords(const Block& block) {
  WriteRows(block, [](uintptr_t from) {
    Word word;
    std::memcpy(&word, Bytes(from), kWord);
    return simd::Splat(word);
  });
}

void ReverseWords(const Block& block) {
  WriteRows(block, [](uintptr_t from) {
    const Words words = LoadWords(from - (kLanes - 1) * kWord);
    return Shuffle<3, 2, 1, 0>(words, words);
  });
}

// Loads kCount vectors, `step.from` apart, and stores what `rearrange` makes of them, `step.to`
// apart.
template <int32_t kCount, typename Rearrange>
ALWAYS_INLINE void MoveVectors(FromTo at, FromTo step, const Rearrange& rearrange) {
  std::array<Words, kCount> v;
  simd::Unroll<kCount>([&](auto i) INLINE_LAMBDA { v[i] = LoadWords(at.from + i * step.from); });
  v = rearrange(v);
  simd::Unroll<kCount>([&](auto i) INLINE_LAMBDA { StoreWords(at.to + i * step.to, v[i]); });
}

// Each column is contiguous in the source.
MICRO_KERNEL void TransposeWords(const Block& words) {
  const Block block = words;
  const FromTo vector_step = {block.column_step.from, block.row_step.to};
  ForEachGroup(block.start, block.rows, {kWord, vector_step.to}, [&](FromTo rows) INLINE_LAMBDA {
    ForEachGroup(rows, block.columns, {vector_step.from, kWord}, [&](FromTo square) INLINE_LAMBDA {
      MoveVectors<kLanes>(square, vector_step, [](auto v) {
        simd::Transpose(v[0], v[1], v[2], v[3]);
        return v;
      });
    });
  });
}

// From two or three planes to pixels of as many channels, and back.
struct Interleave {
  std::array<Words, 2> operator()(std::array<Words, 2> v) const {
    return {Shuffle<0, 4, 1, 5>(v[0], v[1]), Shuffle<2, 6, 3, 7>(v[0], v[1])};
  }
  std::array<Words, 3> operator()(std::array<Words, 3> v) const {
    const Words x0_x2_y0_y2 = Shuffle<0, 2, 4, 6>(v[0], v[1]);
    const Words y1_y3_z1_z3 = Shuffle<1, 3, 5, 7>(v[1], v[2]);
    const Words z0_z2_x1_x3 = Shuffle<0, 2, 5, 7>(v[2], v[0]);
    return {Shuffle<0, 2, 4, 6>(x0_x2_y0_y2, z0_z2_x1_x3),
            Shuffle<0, 2, 5, 7>(y1_y3_z1_z3, x0_x2_y0_y2),
            Shuffle<1, 3, 5, 7>(z0_z2_x1_x3, y1_y3_z1_z3)};
  }
};

struct Deinterleave {
  std::array<Words, 2> operator()(std::array<Words, 2> v) const {
    return {Shuffle<0, 2, 4, 6>(v[0], v[1]), Shuffle<1, 3, 5, 7>(v[0], v[1])};
  }
  std::array<Words, 3> operator()(std::array<Words, 3> v) const {
    const Words y0_z0_y1_z1 = Shuffle<1, 2, 4, 5>(v[0], v[1]);
    const Words x2_y2_x3_y3 = Shuffle<2, 3, 5, 6>(v[1], v[2]);
    return {Shuffle<0, 3, 4, 6>(v[0], x2_y2_x3_y3), Shuffle<0, 2, 5, 7>(y0_z0_y1_z1, x2_y2_x3_y3),
            Shuffle<1, 3, 4, 7>(y0_z0_y1_z1, v[2])};
  }
};

template <int32_t kChannels, typename Rearrange>
MICRO_KERNEL void MovePixels(FromTo start, size_t pixels, FromTo pixel_step, FromTo vector_step) {
  ForEachGroup(start, pixels, pixel_step, [&](FromTo group) INLINE_LAMBDA {
    MoveVectors<kChannels>(group, vector_step, Rearrange());
  });
}

template <typename Rearrange>
void MovePixels(size_t channels, FromTo start, size_t pixels, FromTo pixel_step,
                FromTo vector_step) {
  const auto move = channels == 2 ? MovePixels<2, Rearrange> : MovePixels<3, Rearrange>;
  move(start, pixels, pixel_step, vector_step);
}

void InterleaveWords(const Block& block) {
  MovePixels<Interleave>(block.columns, block.start, block.rows, block.row_step,
                         {block.column_step.from, sizeof(Words)});
}

void DeinterleaveWords(const Block& block) {
  MovePixels<Deinterleave>(block.rows, block.start, block.columns, block.column_step,
                           {sizeof(Words), block.row_step.to});
}

BlockLoop copy_cells{CopyCells, {"copy/cells"}};
BlockLoop copy_rows{CopyRows, {"copy/rows"}};
BlockLoop repeat_bytes{RepeatBytes, {"copy/repeat-bytes"}};
BlockLoop repeat_words{RepeatWords, {"copy/repeat-words"}};
BlockLoop reverse_words{ReverseWords, {"copy/reverse"}};
BlockLoop transpose_words{TransposeWords, {"copy/transpose"}};
BlockLoop interleave_words{InterleaveWords, {"copy/interleave"}};
BlockLoop deinterleave_words{DeinterleaveWords, {"copy/deinterleave"}};

}  // namespace

BlockLoop& LoopFor(const Block& block) {
  const auto& [start, cell_bytes, columns, column_step, rows, row_step] = block;
  DCHECK(cell_bytes > 0 && columns > 0 && rows > 0);
  if (column_step == FromTo{cell_bytes, cell_bytes}) return copy_rows;
  if (cell_bytes == 1 && column_step == FromTo{0, 1} && columns >= 32) return repeat_bytes;
  if (cell_bytes != kWord || column_step.to != kWord) return copy_cells;

  if (columns >= kLanes) {
    if (column_step.from == 0) return repeat_words;
    if (column_step.from == -kWord) return reverse_words;
  }
  if (row_step.from == kWord && std::min(rows, columns) > 1) {
    if (rows >= kLanes && columns >= kLanes) return transpose_words;
    if (rows >= kLanes && row_step.to == columns * kWord) return interleave_words;
    if (columns >= kLanes && column_step.from == rows * kWord) return deinterleave_words;
  }
  return copy_cells;
}

}  // namespace kernels::ops
