#include "cc/ops/quantized/byte_tiles.h"

#include <algorithm>
#include <array>

#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/quantized/byte_panels.h"
#include "cc/runtime/paths.h"
#include "cc/simd/integers.h"
#include "cc/simd/loops.h"
#include "cc/xnn/integers.h"

namespace kernels::ops::quantized {
namespace {

using gemm::Destination;
using simd::kLanes;
using simd::Load;
using simd::Unroll;
using Floats = simd::Vec<float>;
using Integers = simd::Vec<int32_t>;

// A way to multiply says how one step of a row goes into that row's two vectors of sums.

#ifdef __wasm_relaxed_simd__
// Sixteen products in an instruction. The tile is the 6×8 of floats, and fills the same registers.
struct ByteDots {
  using Element = uint8_t;
  static constexpr int32_t kRows = 6;
  static constexpr int32_t kVectors = 2;

  ALWAYS_INLINE static Integers LoadWeights(const int8_t* step, size_t i) {
    return Load(reinterpret_cast<const int32_t*>(step) + i * kLanes);
  }
  ALWAYS_INLINE static Integers Add(Integers sums, Integers weights, Integers x) {
    return simd::DotBytes(weights, x, sums);
  }
  ALWAYS_INLINE static Integers Total(const std::array<Integers, 2>& sums, size_t i) {
    return sums[i];
  }
};
#endif

// Eight products in two instructions, and exact everywhere. A column has two lanes, so the tile is
// half a panel wide, and each product takes the register that a sixth row would need.
struct ShortDots {
  using Element = int16_t;
  static constexpr int32_t kRows = std::min<int32_t>(gemm::kTileRows, 5);
  static constexpr int32_t kVectors = 1;

  ALWAYS_INLINE static simd::Shorts LoadWeights(const int8_t* step, size_t i) {
    return simd::LoadWidened(step + i * 2 * kStepBytes);
  }
  ALWAYS_INLINE static Integers Add(Integers sums, simd::Shorts weights, simd::Shorts x) {
    return simd::Add(sums, simd::DotShorts(weights, x));
  }
  ALWAYS_INLINE static Integers Total(const std::array<Integers, 2>& sums, size_t /*i*/) {
    return simd::Add(simd::Shuffle<0, 2, 4, 6>(sums[0], sums[1]),
                     simd::Shuffle<1, 3, 5, 7>(sums[0], sums[1]));
  }
};

template <size_t kLines>
using Sums = std::array<std::array<Integers, 2>, kLines>;

// Of each of some rows with each of some places in the panels.
template <typename Dots, size_t kRows, size_t kPlaces>
ALWAYS_INLINE Sums<kRows * kPlaces> Accumulate(simd::Cursor<const std::byte> left,
                                               simd::Cursor<const int8_t> right, size_t steps) {
  using Element = Dots::Element;
  std::array<const Element*, kRows> rows;
  std::array<const int8_t*, kPlaces> places;
  for (const Element*& row : rows) row = reinterpret_cast<const Element*>(left.Next());
  for (const int8_t*& place : places) place = right.Next() + kPanelStepBytes;
  Sums<kRows * kPlaces> sums{};
  const auto add_step = [&](size_t k) INLINE_LAMBDA {
    Unroll<kPlaces>([&](auto place) INLINE_LAMBDA {
      const int8_t* step = places[place] + k * kPanelStepBytes;
      const std::array weights = {Dots::LoadWeights(step, 0), Dots::LoadWeights(step, 1)};
      Unroll<kRows>([&](auto row) INLINE_LAMBDA {
        const auto x = simd::LoadRepeated(rows[row] + k * kStepBytes);
        std::array<Integers, 2>& line = sums[place * kRows + row];
        Unroll<2>([&](auto i) INLINE_LAMBDA { line[i] = Dots::Add(line[i], weights[i], x); });
        Unroll<2>([&](auto i) INLINE_LAMBDA { simd::ComputeNow(line[i]); });
      });
    });
  };
  const auto advance = [&](size_t count) INLINE_LAMBDA {
    Unroll<kRows>([&](auto i) INLINE_LAMBDA { rows[i] += count * kStepBytes; });
    Unroll<kPlaces>([&](auto i) INLINE_LAMBDA { places[i] += count * kPanelStepBytes; });
  };
  constexpr int32_t kUnrolledSteps = 4;
#pragma nounroll
  for (; steps >= kUnrolledSteps; steps -= kUnrolledSteps, advance(kUnrolledSteps)) {
    Unroll<kUnrolledSteps>(add_step);
  }
#pragma nounroll
  for (; steps > 0; --steps, advance(1)) add_step(0);
  return sums;
}

const int8_t* WeightsOf(const Right& right, size_t column) {
  return right.panels + column / kPanelWidth * (1 + right.steps) * kPanelStepBytes +
         column % kPanelWidth * kStepBytes;
}

// Takes the sums of a tile to their place in the output.
template <typename Dots, int32_t kRows>
class Tile {
 public:
  ALWAYS_INLINE static void Finish(const Sums<kRows>& sums, const Left& left, const Right& right,
                                   const Destination& out, size_t row, size_t column) {
    Tile tile(sums, left, WeightsOf(right, column));
    if (right.zero_points != nullptr) {
      tile.SubtractZeroPoints(right.zero_points + column, left.sums + row);
    }
    tile.Store(right.factors, out, row, column);
  }

 private:
  ALWAYS_INLINE Tile(const Sums<kRows>& sums, const Left& left, const int8_t* weights) {
    Unroll<Dots::kVectors>([&](auto i) INLINE_LAMBDA {
      const Integers term = simd::Multiply(
          Load(reinterpret_cast<const int32_t*>(weights) + i * kLanes), Integers(left.zero_point));
      Unroll<kRows>([&](auto row) INLINE_LAMBDA {
        totals_[row][i] = simd::Add(Dots::Total(sums[row], i), term);
      });
    });
  }

  ALWAYS_INLINE void SubtractZeroPoints(const int32_t* zero_points, const int32_t* row_sums) {
    ForEach([&](auto row, auto i, Integers& total) INLINE_LAMBDA {
      const Integers term = simd::Multiply(Load(zero_points + i * kLanes), Integers(row_sums[row]));
      total = simd::Subtract(total, term);
    });
  }

  // Stores clamp((float(sum) * factor + bias) + addend), or without factors the sums.
  ALWAYS_INLINE void Store(const float* factors, const Destination& out, size_t row,
                           size_t column) {
    const size_t corner = row * out.row_stride + column;
    const auto update = [&](const auto& compute) INLINE_LAMBDA {
      ForEach([&](auto, auto i, Integers& bits) INLINE_LAMBDA {
        bits = simd::BitCast<int32_t>(compute(simd::BitCast<float>(bits), i));
      });
    };
    if (factors != nullptr) {
      const Columns factor = ColumnsAt(factors + column);
      update([&](Floats bits, auto i) INLINE_LAMBDA {
        return simd::Convert<float>(simd::BitCast<int32_t>(bits)) * factor[i];
      });
      if (out.bias != nullptr) {
        const Columns bias = ColumnsAt(out.bias + column);
        update([&](Floats x, auto i) INLINE_LAMBDA { return x + bias[i]; });
      }
      if (out.addend != nullptr) {
        simd::Cursor rows(out.addend, corner, out.row_stride);
        const float* addend = nullptr;
        update([&](Floats x, auto i) INLINE_LAMBDA {
          if (i == 0) addend = rows.Next();
          return x + Load(addend + i * kLanes);
        });
      }
      const Floats low = out.low;
      const Floats high = out.high;
      update([&](Floats x, auto) INLINE_LAMBDA { return simd::Clamp(x, low, high); });
    }
    simd::Cursor rows(out.data, corner, out.row_stride);
    float* to = nullptr;
    ForEach([&](auto, auto i, Integers bits) INLINE_LAMBDA {
      if (i == 0) to = rows.Next();
      simd::Store(to + i * kLanes, simd::BitCast<float>(bits));
    });
  }

  using Columns = std::array<Floats, Dots::kVectors>;

  ALWAYS_INLINE static Columns ColumnsAt(const float* from) {
    Columns columns;
    Unroll<Dots::kVectors>([&](auto i) INLINE_LAMBDA { columns[i] = Load(from + i * kLanes); });
    return columns;
  }

  template <typename Visit>
  ALWAYS_INLINE void ForEach(const Visit& visit) {
    Unroll<kRows>([&](auto row) INLINE_LAMBDA {
      Unroll<Dots::kVectors>([&](auto i) INLINE_LAMBDA { visit(row, i, totals_[row][i]); });
    });
  }

  std::array<std::array<Integers, Dots::kVectors>, kRows> totals_;
};

// One tile of rows times the whole panels.
template <typename Dots, int32_t kRows>
MICRO_KERNEL void MultiplyPanels(const Left& left, const Right& right, const Destination& out,
                                 size_t row) {
  const size_t columns = right.columns - right.columns % kPanelWidth;
  for (size_t column = 0; column < columns; column += Dots::kVectors * kLanes) {
    const Sums<kRows> sums = Accumulate<Dots, kRows, 1>(
        {left.data, row * left.stride, left.stride}, {WeightsOf(right, column), 0, 0}, right.steps);
    Tile<Dots, kRows>::Finish(sums, left, right, out, row, column);
  }
}

// Memory bounds a decoder's single row. Four places that each work through a quarter of the panels
// keep more of it on the way. Returns how many columns that has covered.
template <typename Dots>
MICRO_KERNEL size_t MultiplyRow(const Left& left, const Right& right, const Destination& out) {
  constexpr size_t kPlaces = 4;
  const size_t share = right.columns / (kPlaces * kPanelWidth) * kPanelWidth;
  const size_t apart = WeightsOf(right, share) - right.panels;
  for (size_t column = 0; column < share; column += Dots::kVectors * kLanes) {
    const Sums<kPlaces> sums = Accumulate<Dots, 1, kPlaces>(
        {left.data, 0, 0}, {WeightsOf(right, column), 0, apart}, right.steps);
#pragma nounroll
    for (size_t i = 0; i < kPlaces; ++i) {
      Tile<Dots, 1>::Finish({sums[i]}, left, right, out, 0, column + i * share);
    }
  }
  return kPlaces * share;
}

Right FromColumn(const Right& right, size_t column) {
  const auto moved = [&](auto* values) { return values != nullptr ? values + column : nullptr; };
  return {WeightsOf(right, column), right.steps, right.columns - column, moved(right.zero_points),
          moved(right.factors)};
}

using Kernel = void(const Left&, const Right&, const Destination&, size_t row);

// A last panel that is only partly used goes by way of the stack.
void MultiplyNarrowPanel(Kernel& kernel, const Left& tile, const Right& right,
                         const Destination& out) {
  const size_t first = right.columns - right.columns % kPanelWidth;
  std::array<float, gemm::kTileRows * kPanelWidth> sums;
  Right panel = FromColumn(right, first);
  panel.columns = kPanelWidth;
  panel.factors = nullptr;
  kernel(tile, panel, {sums.data(), kPanelWidth}, 0);
#pragma nounroll
  for (size_t i = 0; i < tile.rows * kPanelWidth; i += kLanes) {
    const size_t column = first + i % kPanelWidth;
    if (column >= right.columns) continue;
    const size_t lanes = std::min<size_t>(kLanes, right.columns - column);
    const size_t at = i / kPanelWidth * out.row_stride + column;
    const Floats bits = Load(sums.data() + i);
    if (right.factors == nullptr) {
      simd::StoreFirst(out.data + at, bits, lanes);
      continue;
    }
    const Floats factors = simd::LoadFirst(right.factors + column, lanes);
    out.Store(at, simd::Convert<float>(simd::BitCast<int32_t>(bits)) * factors,
              LoadBias(out.bias, column, lanes), lanes);
  }
}

template <typename Dots>
void Multiply(const Left& left, const Right& whole, const Destination& destination) {
  const size_t done = left.rows == 1 ? MultiplyRow<Dots>(left, whole, destination) : 0;
  const Right right = FromColumn(whole, done);
  const Destination out = destination.At(0, done);
  for (size_t row = 0; row < left.rows; row += Dots::kRows) {
    const size_t rows = std::min<size_t>(left.rows - row, Dots::kRows);
    Kernel* kernel = nullptr;
    Unroll<Dots::kRows>([&](auto i) INLINE_LAMBDA {
      if (rows == i + 1) kernel = MultiplyPanels<Dots, i + 1>;
    });
    kernel(left, right, out, row);
    if (right.columns % kPanelWidth == 0) continue;
    const Left tile{left.data + row * left.stride, left.stride, rows, left.zero_point,
                    left.sums + row};
    MultiplyNarrowPanel(*kernel, tile, right, out.At(row, 0));
  }
}

}  // namespace

bool TakeByteDots() {
  if (xnn::ProbeByteDot() == xnn::ByteDot::kInexact || !Allows(Path::kByteDots)) return false;
  COUNT_PATH("integer/byte dots");
  return true;
}

Tiles ChooseTiles() {
#ifdef __wasm_relaxed_simd__
  if (TakeByteDots()) {
    const bool is_signed = xnn::ProbeByteDot() == xnn::ByteDot::kSigned;
    return {ByteDots::kRows, is_signed, false, Multiply<ByteDots>};
  }
#endif
  COUNT_PATH("integer/short dots");
  return {ShortDots::kRows, false, true, Multiply<ShortDots>};
}

}  // namespace kernels::ops::quantized
