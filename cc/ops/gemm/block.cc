#include "cc/ops/gemm/block.h"

#include <algorithm>
#include <array>

#include "cc/simd/loops.h"

namespace kernels::ops::gemm {
namespace {

using simd::BitCast;
using simd::kLanes;
using simd::Load;
using simd::Unroll;
using simd::Vec;

// Each row's pointer moves once for this many steps, which keeps the loop's own instructions to a
// tenth of the whole.
constexpr int32_t kUnrolledSteps = 4;

// The sums of `kRows` rows, `kWidth` vectors each. All of it lives in registers.
template <typename T, int32_t kRows, int32_t kWidth>
class Tile {
 public:
  using Vectors = std::array<Vec<float>, kWidth>;

  ALWAYS_INLINE explicit Tile(const Vectors& initial) {
    ForEach([&](auto, auto i, Vec<T>& sum) INLINE_LAMBDA { sum = BitCast<T>(initial[i]); });
  }

  template <typename Visit>
  ALWAYS_INLINE void ForEach(const Visit& visit) {
    Unroll<kRows>([&](auto row) INLINE_LAMBDA {
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA { visit(row, i, sums_[row][i]); });
    });
  }

  ALWAYS_INLINE void StartSegment(const float* const* starts) {
    Unroll<kRows>([&](auto row) INLINE_LAMBDA { rows_[row] = starts[row]; });
  }

  ALWAYS_INLINE void Advance(size_t count) {
    Unroll<kRows>([&](auto row) INLINE_LAMBDA { rows_[row] += count; });
  }

  // Adds to each row's sums the products of `weights` with what `read` takes from that row.
  template <typename Read>
  ALWAYS_INLINE void Accumulate(const Vectors& weights, const Read& read) {
    Unroll<kRows>([&](auto row) INLINE_LAMBDA {
      const Vec<T> x = BitCast<T>(read(rows_[row]));
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA {
        sums_[row][i] = simd::MulAdd(x, BitCast<T>(weights[i]), sums_[row][i]);
      });
      // Row by row, or the compiler loads every row's value first and V8 runs out of registers.
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA { simd::ComputeNow(sums_[row][i]); });
    });
  }

  ALWAYS_INLINE Vec<T> sum(int32_t row, int32_t i) const { return sums_[row][i]; }

 private:
  std::array<std::array<Vec<T>, kWidth>, kRows> sums_;
  std::array<const float*, kRows> rows_;
};

// Vectors along the columns: each value of a row meets a whole row of a panel.
template <typename T, int32_t kRows>
MICRO_KERNEL void MultiplyPanels(const RowTable& left, const PackedMatrix& right,
                                 const Destination& out, size_t first_row) {
  const float* weights = right.data;
  for (size_t column = 0; column < right.panel_columns; column += kPanelWidth) {
    std::array<Vec<float>, 2> bias{};
    if (out.bias != nullptr) bias = {Load(out.bias + column), Load(out.bias + column + kLanes)};
    Tile<T, kRows, 2> tile(bias);

    const auto step = [&](size_t k) INLINE_LAMBDA {
      const float* panel_row = weights + k * kPanelWidth;
      tile.Accumulate({Load(panel_row), Load(panel_row + kLanes)},
                      [&](const float* row) INLINE_LAMBDA { return simd::Splat(row[k]); });
    };
    const auto advance = [&](size_t steps) INLINE_LAMBDA {
      tile.Advance(steps);
      weights += steps * kPanelWidth;
    };
    const float* const* starts = left.starts + first_row;
    size_t segments = left.segments;
    do {
      tile.StartSegment(starts);
      size_t steps = left.length;
      for (; steps >= kUnrolledSteps; steps -= kUnrolledSteps, advance(kUnrolledSteps)) {
        Unroll<kUnrolledSteps>(step);
      }
#pragma nounroll
      for (; steps > 0; --steps, advance(1)) step(0);
      starts += left.stride;
    } while (--segments > 0);

    const size_t row_stride = out.row_stride;
    float* corner = out.data + first_row * row_stride + column;
    const auto at = [&](size_t row, size_t i) { return corner + row * row_stride + i * kLanes; };
    if constexpr (std::is_same_v<T, float>) {
      if (out.write == Write::kClamp) {
        const Vec<float> low = out.low;
        const Vec<float> high = out.high;
        tile.ForEach([&](auto, auto, auto& sum)
                         INLINE_LAMBDA { sum = simd::Clamp(sum, low, high); });
      } else if (out.write == Write::kAdd) {
        tile.ForEach([&](auto row, auto i, auto& sum) INLINE_LAMBDA { sum += Load(at(row, i)); });
      }
    }
    tile.ForEach([&](auto row, auto i, auto& sum)
                     INLINE_LAMBDA { simd::Store(at(row, i), BitCast<float>(sum)); });
  }
}

// The sums of the lanes of `a` and of `b`, in lanes 0 and 1.
template <typename V>
ALWAYS_INLINE V SumLanesOfPair(V a, V b) {
  const V halves = simd::Add(simd::Shuffle<0, 4, 1, 5>(a, b), simd::Shuffle<2, 6, 3, 7>(a, b));
  return simd::Add(halves, simd::Shuffle<2, 3, 2, 3>(halves, halves));
}

// Vectors along the rows, for one or two of the columns outside the panels: no lane is idle,
// however few columns there are.
template <typename T, int32_t kRows, int32_t kColumns>
MICRO_KERNEL void MultiplyColumns(const RowTable& left, const PackedMatrix& right,
                                  const Destination& out, size_t first_row, size_t column) {
  using Sums = Tile<T, kRows, kColumns>;
  Sums tile({});
  const size_t depth = right.depth;
  const float* weights = right.data + column * depth;

  const auto step = [&](size_t k, size_t lanes) INLINE_LAMBDA {
    const auto read = [&](const float* from)
                          INLINE_LAMBDA { return simd::LoadFirst(from + k, lanes); };
    typename Sums::Vectors vectors;
    Unroll<kColumns>([&](auto i) INLINE_LAMBDA { vectors[i] = read(weights + i * depth); });
    tile.Accumulate(vectors, read);
  };
  const auto advance = [&](size_t count) INLINE_LAMBDA {
    tile.Advance(count);
    weights += count;
  };
  const float* const* starts = left.starts + first_row;
  size_t segments = left.segments;
  do {
    tile.StartSegment(starts);
    size_t rest = left.length;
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
    starts += left.stride;
  } while (--segments > 0);

  const Destination to = out;
  Vec<float> bias{};
  if (to.bias != nullptr) bias = simd::LoadFirst(to.bias + column, kColumns);
  Unroll<kRows>([&](auto row) INLINE_LAMBDA {
    float* at = to.data + (first_row + row) * to.row_stride + column;
    Vec<float> sums = BitCast<float>(SumLanesOfPair(tile.sum(row, 0), tile.sum(row, kColumns - 1)));
    if constexpr (std::is_same_v<T, float>) {
      sums += bias;
      if (to.write == Write::kClamp) sums = simd::Clamp(sums, to.low, to.high);
      if (to.write == Write::kAdd) sums += simd::LoadFirst(at, kColumns);
    }
    simd::StoreFirst(at, sums, kColumns);
  });
}

template <typename T, int32_t kRows>
void MultiplyLastColumns(const RowTable& left, const PackedMatrix& right, const Destination& out,
                         size_t row) {
  size_t column = right.panel_columns;
  for (; column + 2 <= right.columns; column += 2) {
    MultiplyColumns<T, kRows, 2>(left, right, out, row, column);
  }
  if (column < right.columns) MultiplyColumns<T, kRows, 1>(left, right, out, row, column);
}

}  // namespace

void MultiplyBlock(const RowTable& left, const PackedMatrix& right, const Destination& out,
                   DType dtype) {
  size_t row = 0;
  if (dtype == DType::kInt32) {
    for (; row < left.rows; ++row) {
      MultiplyPanels<int32_t, 1>(left, right, out, row);
      MultiplyLastColumns<int32_t, 1>(left, right, out, row);
    }
    return;
  }
  for (; row + kTileRows <= left.rows; row += kTileRows) {
    if (right.panel_columns > 0) MultiplyPanels<float, kTileRows>(left, right, out, row);
    MultiplyLastColumns<float, kTileRows>(left, right, out, row);
  }
  Unroll<kTileRows - 1>([&](auto i) INLINE_LAMBDA {
    if (left.rows - row == i + 1) MultiplyPanels<float, i + 1>(left, right, out, row);
  });
  for (; row < left.rows; ++row) MultiplyLastColumns<float, 1>(left, right, out, row);
}

}  // namespace kernels::ops::gemm
