#include "cc/ops/gemm/microkernels.h"

#include <algorithm>
#include <array>
#include <bit>

#include "cc/base/check.h"
#include "cc/ops/gemm/wide_tiles.h"
#include "cc/ops/gemm/zeros.h"
#include "cc/simd/loops.h"

namespace kernels::ops::gemm {
namespace {

using simd::kLanes;
using simd::Load;
using simd::LoadFirst;
using simd::Unroll;
using Floats = simd::Vec<float>;

// A step of a whole tile is 20 instructions, and a processor that issues four a cycle has room for
// 24. Going round the loop takes another 11, so that is done only once in so many steps.
constexpr int32_t kUnrolledSteps = 8;

// The sums of `kRows` rows, `kWidth` vectors each. All of it lives in registers.
template <int32_t kRows, int32_t kWidth>
class Tile {
 public:
  using Vectors = std::array<Floats, kWidth>;

  // A tile that is wider than a panel goes on in the next, so many values further on.
  explicit Tile(size_t panel_size = 0) : panel_size_(panel_size) {}

  template <typename Visit>
  ALWAYS_INLINE void ForEach(const Visit& visit) {
    Unroll<kRows>([&](auto row) INLINE_LAMBDA {
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA { visit(row, i, sums_[row][i]); });
    });
  }

  // Calls `visit(address, sum)` with each vector's place in a matrix.
  template <typename T, typename Visit>
  ALWAYS_INLINE void ForEachIn(simd::Cursor<T> rows, const Visit& visit) {
    Unroll<kRows>([&](auto row) INLINE_LAMBDA {
      T* first = rows.Next();
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA { visit(first + i * kLanes, sums_[row][i]); });
    });
  }

  ALWAYS_INLINE Floats sum(int32_t row, int32_t i) const { return sums_[row][i]; }

  // Lanes run along the columns: each value of a row meets a row of the panel.
  ALWAYS_INLINE void AddPanel(const IndirectMatrix& left, size_t first_row, const float* panel) {
    // The other tiles are too rare to be worth as much code.
    constexpr int32_t kSteps = kRows == kTileRows && kWidth == 2 ? kUnrolledSteps : 4;
    ForEachSegment(left, first_row, [&](size_t steps) INLINE_LAMBDA {
#pragma nounroll
      for (; steps >= kSteps; steps -= kSteps) AddSteps<kSteps>(panel);
      if (steps == 0) return;
      if (kSteps > 4 && (steps & 4) != 0) AddSteps<4>(panel);
      if ((steps & 2) != 0) AddSteps<2>(panel);
      if ((steps & 1) != 0) AddSteps<1>(panel);
    });
  }

  // The same sums in the same order, without the terms that are zero.
  ALWAYS_INLINE void AddPanel(const CompressedTile& left, size_t, const float* panel) {
    constexpr size_t kSteps = CompressedTile::kStepMultiple;
    Unroll<kRows>([&](auto row) INLINE_LAMBDA { rows_[row] = left.row(row); });
    const auto* bytes = reinterpret_cast<const std::byte*>(panel);
    const uint32_t* offsets = left.offsets();
    const uint32_t* const end = offsets + left.steps();
    do {
      Unroll<kSteps>([&](size_t k) INLINE_LAMBDA {
        AddStep(k, reinterpret_cast<const float*>(bytes + offsets[k]));
      });
      Advance(kSteps);
    } while ((offsets += kSteps) != end);
  }

  // Lanes run along the depth: each vector holds four partial sums of one dot product.
  ALWAYS_INLINE void AddColumns(const IndirectMatrix& left, size_t first_row, const float* columns,
                                size_t column_stride) {
    const auto step = [&](size_t k, size_t lanes) INLINE_LAMBDA {
      const auto read = [&](const float* from) INLINE_LAMBDA { return LoadFirst(from + k, lanes); };
      Vectors weights;
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA { weights[i] = read(columns + i * column_stride); });
      Accumulate(weights, read);
    };
    const auto advance = [&](size_t count) INLINE_LAMBDA {
      Advance(count);
      columns += count;
    };
    ForEachSegment(left, first_row, [&](size_t rest) INLINE_LAMBDA {
      for (; rest >= 2 * kLanes; rest -= 2 * kLanes, advance(2 * kLanes)) {
        step(0, kLanes);
        step(kLanes, kLanes);
      }
      if (rest >= kLanes) {
        step(0, kLanes);
        advance(kLanes);
        rest -= kLanes;
      }
#pragma nounroll
      for (; rest > 0; --rest, advance(1)) step(0, 1);
    });
  }

 private:
  template <typename Body>
  ALWAYS_INLINE void ForEachSegment(const IndirectMatrix& left, size_t first_row,
                                    const Body& body) {
    const float* const* pointers = left.pointers + first_row;
    size_t segments = left.segments;
    do {
      Unroll<kRows>([&](auto row) INLINE_LAMBDA { rows_[row] = pointers[row]; });
      body(left.length);
      pointers += left.stride;
    } while (--segments > 0);
  }

  template <int32_t kSteps>
  ALWAYS_INLINE void AddSteps(const float*& panel) {
    Unroll<kSteps>([&](size_t k) INLINE_LAMBDA { AddStep(k, panel + k * kPanelWidth); });
    Advance(kSteps);
    panel += kSteps * kPanelWidth;
  }

  ALWAYS_INLINE void AddStep(size_t k, const float* panel_row) {
    Vectors weights;
    Unroll<kWidth>([&](auto i) INLINE_LAMBDA {
      weights[i] = Load(panel_row + i / 2 * panel_size_ + i % 2 * kLanes);
    });
    Accumulate(weights, [&](const float* row) INLINE_LAMBDA { return simd::Splat(row[k]); });
  }

  ALWAYS_INLINE void Advance(size_t count) {
    Unroll<kRows>([&](auto row) INLINE_LAMBDA { rows_[row] += count; });
  }

  // Adds to each row's sums the products of `weights` with what `read` takes from that row.
  template <typename Read>
  ALWAYS_INLINE void Accumulate(const Vectors& weights, const Read& read) {
    Unroll<kRows>([&](auto row) INLINE_LAMBDA {
      const Floats x = read(rows_[row]);
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA {
        sums_[row][i] = simd::MulAdd(x, weights[i], sums_[row][i]);
      });
      // Row by row, or the compiler loads every row's value first and V8 runs out of registers.
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA { simd::ComputeNow(sums_[row][i]); });
    });
  }

  size_t panel_size_;
  std::array<Vectors, kRows> sums_{};
  std::array<const float*, kRows> rows_;
};

// By their bits, which takes half the instructions.
ALWAYS_INLINE bool Differ(const float& a, float b) {
  auto bits = std::bit_cast<uint32_t>(a);
  asm("" : "+r"(bits));
  return bits != std::bit_cast<uint32_t>(b);
}

// One tile of rows times the whole panels from `column` on, `kPanels` at a time. Returns the column
// at which too few are left.
template <int32_t kRows, int32_t kPanels, typename Left>
MICRO_KERNEL size_t MultiplyPanels(const Left& left, const PackedMatrix& right,
                                   const Destination& out, size_t first_row, size_t column) {
  constexpr size_t kColumns = kPanels * kPanelWidth;
  const size_t columns = right.layout.whole_panel_columns();
  for (; column + kColumns <= columns; column += kColumns) {
    Tile<kRows, 2 * kPanels> tile(kPanelWidth * right.layout.depth);
    tile.AddPanel(left, first_row, right.data + column * right.layout.depth);

    const size_t row_stride = out.row_stride;
    const size_t corner = first_row * row_stride + column;
    const auto add = [&](const float* matrix) INLINE_LAMBDA {
      tile.ForEachIn(simd::Cursor(matrix, corner, row_stride),
                     [](const float* from, Floats& sum) INLINE_LAMBDA { sum += Load(from); });
    };
    if (out.accumulates) add(out.data);
    if (out.bias != nullptr) {
      std::array<Floats, 2 * kPanels> bias;
      Unroll<2 * kPanels>([&](auto i)
                              INLINE_LAMBDA { bias[i] = Load(out.bias + column + i * kLanes); });
      tile.ForEach([&](auto, auto i, Floats& sum) INLINE_LAMBDA { sum += bias[i]; });
    }
    if (out.addend != nullptr) add(out.addend);
    if (Differ(out.low, -Destination::kUnbounded)) {
      const Floats low = out.low;
      tile.ForEach([&](auto, auto, Floats& sum)
                       INLINE_LAMBDA { sum = simd::KeepGreater(sum, low); });
    }
    if (Differ(out.high, Destination::kUnbounded)) {
      const Floats high = out.high;
      tile.ForEach([&](auto, auto, Floats& sum) INLINE_LAMBDA { sum = simd::KeepLess(sum, high); });
    }
    tile.ForEachIn(simd::Cursor(out.data, corner, row_stride),
                   [](float* to, Floats& sum) INLINE_LAMBDA { simd::Store(to, sum); });
  }
  return column;
}

template <typename Left>
void MultiplyWholeTile(const Left& left, const PackedMatrix& right, const Destination& out,
                       size_t first_row, bool is_wide) {
  size_t column = 0;
  if (kHasWideTiles && is_wide)
    column = MultiplyPanels<kTileRows, 2>(left, right, out, first_row, 0);
  MultiplyPanels<kTileRows, 1>(left, right, out, first_row, column);
}

// Every row times a last panel that is only partly used: `columns` of it, from `column` on.
template <int32_t kWidth>
MICRO_KERNEL void MultiplyNarrowPanel(const IndirectMatrix& left, const float* panel,
                                      Interval columns, const Destination& destination) {
  const size_t last_lanes = columns.count - (kWidth - 1) * kLanes;
  const auto lanes = [&](int32_t i) { return i + 1 < kWidth ? kLanes : last_lanes; };
  std::array<Floats, kWidth> bias;
  Unroll<kWidth>([&](auto i) INLINE_LAMBDA {
    bias[i] = LoadBias(destination.bias, columns.first + i * kLanes, lanes(i));
  });
  for (size_t first_row = 0; first_row < left.rows; first_row += kTileRows) {
    Tile<kTileRows, kWidth> tile;
    tile.AddPanel(left, first_row, panel);
    const Destination out = destination;
    const size_t rows = left.rows - first_row;
    const size_t corner = first_row * out.row_stride + columns.first;
    if (rows >= kTileRows && out.addend == nullptr && !out.accumulates) {
      const Floats low = out.low;
      const Floats high = out.high;
      tile.ForEach([&](auto, auto i, Floats& sum)
                       INLINE_LAMBDA { sum = simd::Clamp(sum + bias[i], low, high); });
      // A copy of the stores for each count of lanes spares every one of them its branches.
      Unroll<kLanes>([&](auto less) INLINE_LAMBDA {
        if (last_lanes != kLanes - less) return;
        tile.ForEach([&](auto row, auto i, Floats sum) INLINE_LAMBDA {
          simd::StoreFirst(out.data + corner + row * out.row_stride + i * kLanes, sum,
                           i + 1 < kWidth ? kLanes : kLanes - less);
        });
      });
      continue;
    }
    std::array<std::array<Floats, kWidth>, kTileRows> sums;
    tile.ForEach([&](auto row, auto i, Floats sum) INLINE_LAMBDA { sums[row][i] = sum; });
#pragma nounroll
    for (size_t row = 0; row < std::min(kTileRows, rows); ++row) {
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA {
        out.Store(corner + row * out.row_stride + i * kLanes, sums[row][i], bias[i], lanes(i));
      });
    }
  }
}

// The sums of the lanes of `a` and of `b`, in lanes 0 and 1.
ALWAYS_INLINE Floats SumLanesOfPair(Floats a, Floats b) {
  const Floats halves = simd::Shuffle<0, 4, 1, 5>(a, b) + simd::Shuffle<2, 6, 3, 7>(a, b);
  return halves + simd::Shuffle<2, 3, 2, 3>(halves, halves);
}

// One tile of rows times a few contiguous columns. No lane is idle, however few they are.
template <int32_t kRows, int32_t kColumns>
MICRO_KERNEL void MultiplyColumns(const IndirectMatrix& left, const PackedMatrix& right,
                                  const Destination& destination, size_t first_row, size_t column) {
  constexpr int32_t kAtOnce = std::min(kColumns, 2);
  Tile<kRows, kColumns> tile;
  tile.AddColumns(left, first_row, right.data + column * right.layout.depth, right.layout.depth);
  const Destination out = destination;
  const size_t rows = left.rows - first_row;
  Unroll<kColumns / kAtOnce>([&](auto pair) INLINE_LAMBDA {
    constexpr int32_t kFirst = pair * kAtOnce;
    const Floats bias = LoadBias(out.bias, column + kFirst, kAtOnce);
    Unroll<kRows>([&](size_t row) INLINE_LAMBDA {
      if (row >= rows) return;
      const Floats sums =
          SumLanesOfPair(tile.sum(row, kFirst), tile.sum(row, kFirst + kAtOnce - 1));
      out.Store((first_row + row) * out.row_stride + column + kFirst, sums, bias, kAtOnce);
    });
  });
}

// Covers the contiguous columns, with tiles of each of `kColumns` in turn.
template <int32_t kRows, int32_t... kColumns>
void MultiplyContiguousColumns(const IndirectMatrix& left, const PackedMatrix& right,
                               const Destination& out, size_t row) {
  size_t column = right.layout.panel_columns;
  const auto cover = [&](size_t width, auto multiply) INLINE_LAMBDA {
    for (; column + width <= right.layout.columns; column += width) {
      multiply(left, right, out, row, column);
    }
  };
  (cover(kColumns, MultiplyColumns<kRows, kColumns>), ...);
}

}  // namespace

size_t PanelColumnsFor(size_t columns, size_t length, size_t segments) {
  // Cycles for a tile of rows. Loads bound the kernels that take one vector from the right operand,
  // and multiply-adds those that take two. A dot product ends by summing its lanes.
  constexpr uint64_t kOneVector = 4;
  constexpr uint64_t kTwoVectors = 6;
  constexpr uint64_t kSumOfLanes = 24;
  const size_t rest = columns % kPanelWidth;
  const uint64_t dot_steps = uint64_t{segments} * (length / kLanes + length % kLanes + 1);
  const uint64_t as_columns = rest / 2 * (dot_steps * kTwoVectors + kSumOfLanes) +
                              rest % 2 * (dot_steps * kOneVector + kSumOfLanes);
  const uint64_t as_panel =
      uint64_t{segments} * (length + 1) * (rest <= kLanes ? kOneVector : kTwoVectors);
  return as_columns < as_panel ? columns - rest : columns;
}

void MultiplyTile(const IndirectMatrix& left, const PackedMatrix& right, const Destination& out,
                  bool is_wide) {
  MultiplyWholeTile(left, right, out, 0, is_wide);
}

void MultiplyBlock(const IndirectMatrix& left, const PackedMatrix& right, const Destination& out,
                   CompressedTile* compressed) {
  const auto [depth, columns, panel_columns] = right.layout;
  DCHECK(panel_columns == 0 || left.segments * left.length == depth);
  const size_t whole = right.layout.whole_panel_columns();
  const bool is_wide = kHasWideTiles && TakesWideTiles();
  for (size_t row = 0; row < left.rows; row += kTileRows) {
    const size_t rows = std::min(left.rows - row, kTileRows);
    if (compressed != nullptr && rows == kTileRows && compressed->Compress(left, row)) {
      MultiplyWholeTile(*compressed, right, out, row, is_wide);
    } else if (whole > 0 && rows == kTileRows) {
      MultiplyWholeTile(left, right, out, row, is_wide);
    } else if (whole > 0) {
      Unroll<kTileRows - 1>([&](auto i) INLINE_LAMBDA {
        if (rows == i + 1) MultiplyPanels<i + 1, 1>(left, right, out, row, 0);
      });
    }
    if (panel_columns == columns) continue;
    if (2 * rows > kTileRows) {
      MultiplyContiguousColumns<kTileRows, 2, 1>(left, right, out, row);
    } else {
      for (size_t i = 0; i < rows; ++i)
        MultiplyContiguousColumns<1, 6, 2, 1>(left, right, out, row + i);
    }
  }
  if (const Interval rest{whole, panel_columns - whole}; rest.count > 0) {
    const auto multiply = rest.count <= kLanes ? MultiplyNarrowPanel<1> : MultiplyNarrowPanel<2>;
    multiply(left, right.data + whole * depth, rest, out);
  }
}

}  // namespace kernels::ops::gemm
