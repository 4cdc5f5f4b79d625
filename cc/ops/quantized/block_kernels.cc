#include "cc/ops/quantized/block_kernels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "cc/ops/quantized/byte_tiles.h"
#include "cc/simd/constant.h"
#include "cc/simd/integers.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"

namespace kernels::ops::quantized {
namespace {

using gemm::Interval;
using gemm::kPanelWidth;
using simd::kLanes;
using simd::Unroll;
using Floats = simd::Vec<float>;
using Integers = simd::Vec<int32_t>;
using Words = simd::Vec<uint32_t>;

// Signed weights become unsigned ones when the top bit of each is flipped.
uint32_t FlipOf(const Blocks& blocks) {
  if (blocks.dtype != DType::kInt8) return 0;
  return blocks.bits == 4 ? 0x88888888 : 0x80808080;
}

// That of the weights once they are unsigned.
ALWAYS_INLINE int32_t ZeroPointOf(const Blocks& blocks, size_t block) {
  const int32_t middle = 1 << (blocks.bits - 1);
  if (blocks.zero_points == nullptr) return middle;
  const uint8_t given = blocks.zero_points[block];
  return blocks.dtype == DType::kInt8 ? static_cast<int8_t>(given) + middle : given;
}

// Writes some rows of `lanes` columns, `stride` apart. Beyond the last column it repeats that.
MICRO_KERNEL void Dequantize(const Blocks& given, Interval rows, size_t column, size_t lanes,
                             float* to, size_t stride) {
  const Blocks blocks = given;
  const size_t per_word = 32 / blocks.bits;
  const Words mask = (1U << blocks.bits) - 1;
  std::array<size_t, kLanes> firsts;
  Unroll<kLanes>([&](size_t i) INLINE_LAMBDA {
    firsts[i] = std::min(column + i, blocks.columns - 1) * blocks.per_column();
  });
  for (size_t row = rows.first; row < rows.end();) {
    const size_t block = row / blocks.block_size;
    Floats scales;
    simd::Vec<int32_t> zero_points;
    Unroll<kLanes>([&](size_t i) INLINE_LAMBDA {
      scales[i] = blocks.scales[firsts[i] + block];
      zero_points[i] = ZeroPointOf(blocks, firsts[i] + block);
    });
    const size_t end = std::min(rows.end(), (block + 1) * blocks.block_size);
    for (size_t word = row / per_word; row < end; ++word) {
      Words codes;
      Unroll<kLanes>([&](size_t i) INLINE_LAMBDA {
        codes[i] = blocks.words[firsts[i] * blocks.words_per_block() + word];
      });
      codes = (codes ^ FlipOf(blocks)) >> (row - word * per_word) * blocks.bits;
#pragma nounroll
      for (const size_t stop = std::min(end, (word + 1) * per_word); row < stop; ++row) {
        const Floats steps =
            simd::Convert<float>(simd::BitCast<int32_t>(codes & mask) - zero_points);
        lanes == kLanes ? simd::Store(to, steps * scales) : simd::StoreFirst(to, steps * scales, 1);
        to += stride;
        codes >>= blocks.bits;
      }
    }
  }
}

void PackBlocks(const void* tensor, const gemm::MatrixView& view, size_t first_row,
                const gemm::PackedLayout& layout, void* packed) {
  const size_t in_panels = RoundUp(layout.panel_columns, kPanelWidth);
  for (size_t column = 0; column < std::max(in_panels, layout.columns);) {
    const size_t width = column < in_panels ? kPanelWidth : 1;
    const size_t lanes = std::min<size_t>(width, kLanes);
    float* to = static_cast<float*>(packed) + (column - column % width) * layout.depth;
    Dequantize(*static_cast<const Blocks*>(tensor), {first_row, layout.depth}, view.offset + column,
               lanes, to + column % width, width);
    column += lanes;
  }
}

// A vector of weights is four words. A way to multiply says how the row is arranged to meet one,
// in `kVectors` vectors, and how their products are added up for `kColumns` columns at a time.
// Arrange is given the row's values for each place in a word.

// Masking one weight out of each word leaves it times a power of two, by which the row has been
// divided: so a weight costs an `and`, a conversion and a multiply-add. Taking each word as two
// halves keeps the masks few, and the sign bit clear. Two columns and the masks fill the registers.
template <int32_t kWeightBits>
class FloatCodes {
 public:
  static constexpr int32_t kBits = kWeightBits;
  static constexpr int32_t kColumns = 2;
  static constexpr int32_t kVectors = 32 / kBits;

  ALWAYS_INLINE static void Arrange(const std::array<Floats, kVectors>& x, float* to) {
    Unroll<kVectors>([&](size_t k) INLINE_LAMBDA {
      simd::Store(to + k * kLanes, x[k] / static_cast<float>(1 << (k % kPerHalf * kBits)));
    });
  }

  ALWAYS_INLINE explicit FloatCodes(uint32_t mask) {
    Unroll<kPerHalf>([&](size_t k) INLINE_LAMBDA {
      masks_[k] = mask << (k * kBits);
      simd::ComputeNow(masks_[k]);
    });
  }

  ALWAYS_INLINE void Add(std::array<Words, kColumns> codes, const float* x,
                         std::array<Floats, kColumns>& sums) const {
    Unroll<kVectors>([&](size_t k) INLINE_LAMBDA {
      const Floats factors = simd::Load(x + k * kLanes);
      Unroll<kColumns>([&](size_t i) INLINE_LAMBDA {
        if (k == kPerHalf) {
          codes[i] >>= 16;
          // Or the compiler converts them as unsigned, which takes x86 eight instructions.
          simd::ComputeNow(codes[i]);
        }
        const auto weights = simd::BitCast<int32_t>(codes[i] & masks_[k % kPerHalf]);
        sums[i] = simd::MulAdd(simd::Convert<float>(weights), factors, sums[i]);
        simd::ComputeNow(sums[i]);
      });
    });
  }

 private:
  static constexpr int32_t kPerHalf = kVectors / 2;

  std::array<Words, kPerHalf> masks_;
};

#ifdef __wasm_relaxed_simd__
// The eight values that meet a word become integers of three signed bytes, times one power of two.
// That keeps 22 bits of the largest, about as a sum of floats would, and halves the instructions.
// Four columns share the loads of the digits, and their sums leave just enough registers.
class NibbleDots {
 public:
  static constexpr int32_t kBits = 4;
  static constexpr int32_t kColumns = 4;
  static constexpr int32_t kDigits = 3;
  // Each digit for the low and the high nibbles, then the power of two.
  static constexpr int32_t kVectors = 2 * kDigits + 1;

  ALWAYS_INLINE static void Arrange(const std::array<Floats, 8>& x, float* to) {
    constexpr int32_t kMantissaBits = 23;
    constexpr int32_t kFractionBits = 21;
    constexpr int32_t kHalves = 0x808080;
    Integers largest = (kFractionBits + 1) << kMantissaBits;
    for (const Floats value : x) {
      largest = simd::Max(largest, simd::BitCast<int32_t>(value) & 0x7F800000);
    }
    const Floats unit = simd::BitCast<float>(largest - (kFractionBits << kMantissaBits));
    std::array<Words, 2 * kDigits> digits{};
#pragma nounroll
    for (size_t k = 0; k < x.size(); ++k) {
      const Integers units = simd::Convert<int32_t>(simd::Round(x[k] / unit));
      const Words bytes = (simd::BitCast<uint32_t>(units) + kHalves) ^ kHalves;
      Unroll<kDigits>([&](size_t digit) INLINE_LAMBDA {
        digits[2 * digit + k % 2] |= (bytes >> 8 * (kDigits - 1 - digit) & 0xFF) << k / 2 * 8;
      });
    }
    std::memcpy(to, digits.data(), sizeof digits);
    // An infinity or a NaN has no digits, and makes the product NaN.
    simd::Store(to + digits.size() * kLanes, unit + simd::BitCast<float>(largest) * 0);
  }

  ALWAYS_INLINE explicit NibbleDots(uint32_t mask) : mask_(mask * 0x01010101) {
    simd::ComputeNow(mask_);
  }

  ALWAYS_INLINE void Add(std::array<Words, kColumns> codes, const float* x,
                         std::array<Floats, kColumns>& sums) const {
    std::array<Integers, kColumns> dots{};
    Unroll<2 * kDigits>([&](size_t k) INLINE_LAMBDA {
      const auto digits = simd::BitCast<int32_t>(simd::Load(x + k * kLanes));
      Unroll<kColumns>([&](size_t i) INLINE_LAMBDA {
        if (k > 0 && k % 2 == 0) dots[i] = simd::Multiply(dots[i], Integers(256));
        const auto weights = simd::BitCast<int32_t>(codes[i] >> k % 2 * kBits & mask_);
        dots[i] = simd::DotBytes(digits, weights, dots[i]);
      });
    });
    const Floats unit = simd::Load(x + (kVectors - 1) * kLanes);
    Unroll<kColumns>([&](size_t i) INLINE_LAMBDA {
      sums[i] = simd::MulAdd(simd::Convert<float>(dots[i]), unit, sums[i]);
    });
  }

 private:
  Words mask_;
};
#endif

// Each block starts with four negated partial sums, for the zero point.
template <typename Way>
MICRO_KERNEL void Arrange(const BlockProduct& product, const float* row, float* arranged) {
  constexpr size_t kPerWord = 32 / Way::kBits;
  for (size_t block = 0; block < product.depth; block += product.block_size) {
    float* sums = std::exchange(arranged, arranged + kLanes);
    Floats sum = 0;
    for (size_t first = block; first < block + product.block_size; first += kPerWord * kLanes) {
      std::array<Floats, kPerWord> x;
#pragma nounroll
      for (size_t k = 0; k < kPerWord; ++k) {
        Unroll<kLanes>([&](size_t i) INLINE_LAMBDA {
          const size_t at = first + i * kPerWord + k;
          x[k][i] = at < product.depth ? row[at] : 0;
        });
        sum -= x[k];
      }
      Way::Arrange(x, std::exchange(arranged, arranged + Way::kVectors * kLanes));
    }
    simd::Store(sums, sum);
  }
}

template <typename Way>
MICRO_KERNEL void MultiplyColumns(const Blocks& given, const float* arranged, Interval columns,
                                  float* sums) {
  constexpr int32_t kColumns = Way::kColumns;
  const Blocks blocks = given;
  const size_t per_column = blocks.per_column();
  const size_t words = blocks.words_per_block();
  const Way way((1U << blocks.bits) - 1);
  const Words flip = FlipOf(blocks);
  // Each of the columns in hand works through a share of its own, which the processor can fetch
  // ahead. Any that are left over are taken alone.
  const size_t share = columns.count / kColumns;
  for (size_t turn = 0; turn < share + columns.count % kColumns; ++turn) {
    const size_t column = columns.first + turn + (turn < share ? 0 : share * (kColumns - 1));
    const size_t apart = turn < share ? share : 0;
    const size_t next = apart * per_column;
    const uint32_t* from = blocks.words + column * per_column * words;
    const float* x = arranged;
    std::array<Floats, kColumns> totals{};
    for (size_t block = column * per_column; block < (column + 1) * per_column; ++block) {
      std::array<Floats, kColumns> parts;
      const Floats negated_sums = simd::Load(std::exchange(x, x + kLanes));
      Unroll<kColumns>([&](size_t i) INLINE_LAMBDA {
        parts[i] = blocks.zero_points == nullptr
                       ? negated_sums * simd::Constant<float{1 << (Way::kBits - 1)}>()
                       : negated_sums * static_cast<float>(ZeroPointOf(blocks, block + i * next));
      });
      const uint32_t* const end = from + words;
      do {
        std::array<Words, kColumns> codes;
        Unroll<kColumns>(
            [&](size_t i) INLINE_LAMBDA { codes[i] = simd::Load(from + i * next * words) ^ flip; });
        way.Add(codes, std::exchange(x, x + Way::kVectors * kLanes), parts);
      } while ((from += kLanes) != end);
      Unroll<kColumns>([&](size_t i) INLINE_LAMBDA {
        totals[i] = simd::MulAdd(parts[i], Floats(blocks.scales[block + i * next]), totals[i]);
      });
    }
    Unroll<kColumns>([&](size_t i)
                         INLINE_LAMBDA { sums[column + i * apart] = simd::SumOfLanes(totals[i]); });
  }
}

template <typename Way>
constexpr RowKernels kRowKernels = {Arrange<Way>, MultiplyColumns<Way>};

}  // namespace

constexpr gemm::WeightFormat kBlockFormat = {.dtype = DType::kUint8,
                                             .element_bytes = sizeof(float),
                                             .pack = PackBlocks,
                                             .multiply = gemm::MultiplyBlock};

size_t ArrangedSize(const BlockProduct& product) {
  return DivideRoundingUp(product.depth, product.block_size) * (kLanes + product.block_size);
}

RowKernels ChooseRowKernels(const BlockProduct& product) {
  if (product.bits == 8) return kRowKernels<FloatCodes<8>>;
#ifdef __wasm_relaxed_simd__
  // Codes are small enough for any dot product, but an inexact one takes three instructions.
  if (TakeByteDots()) return kRowKernels<NibbleDots>;
#endif
  return kRowKernels<FloatCodes<4>>;
}

}  // namespace kernels::ops::quantized
