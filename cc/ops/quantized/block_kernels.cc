#include "cc/ops/quantized/block_kernels.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cc/simd/constant.h"
#include "cc/simd/loops.h"

namespace kernels::ops::quantized {
namespace {

using gemm::Interval;
using gemm::kPanelWidth;
using simd::kLanes;
using simd::Unroll;
using Floats = simd::Vec<float>;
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

// A vector of weights is four words. Masking one weight out of each leaves it times a power of two,
// by which the arranged row has been divided: so a weight costs an `and`, a conversion and a
// multiply-add. Taking each word as two halves keeps the masks few, and the sign bit clear.
//
// Two columns at a time share the loads of the row, and with the masks they fill the registers.
template <int32_t kBits>
MICRO_KERNEL void MultiplyColumns(const Blocks& given, const float* arranged, Interval columns,
                                  float* sums) {
  constexpr int32_t kColumns = 2;
  constexpr int32_t kPerHalf = 16 / kBits;
  const Blocks blocks = given;
  const size_t per_column = blocks.per_column();
  const size_t words = blocks.words_per_block();
  std::array<Words, kPerHalf> masks;
  Unroll<kPerHalf>([&](size_t k) INLINE_LAMBDA {
    masks[k] = ((1U << blocks.bits) - 1) << (k * kBits);
    simd::ComputeNow(masks[k]);
  });
  const Words flip = FlipOf(blocks);
  for (size_t column = columns.first; column < columns.end(); column += kColumns) {
    const size_t next = column + 1 < columns.end() ? per_column : 0;
    const uint32_t* from = blocks.words + column * per_column * words;
    const float* x = arranged;
    std::array<Floats, kColumns> totals{};
    for (size_t block = column * per_column; block < (column + 1) * per_column; ++block) {
      std::array<Floats, kColumns> parts;
      const Floats negated_sums = simd::Load(std::exchange(x, x + kLanes));
      Unroll<kColumns>([&](size_t i) INLINE_LAMBDA {
        parts[i] = blocks.zero_points == nullptr
                       ? negated_sums * simd::Constant<float{1 << (kBits - 1)}>()
                       : negated_sums * static_cast<float>(ZeroPointOf(blocks, block + i * next));
      });
      const uint32_t* const end = from + words;
      do {
        std::array<Words, kColumns> codes;
        Unroll<kColumns>(
            [&](size_t i) INLINE_LAMBDA { codes[i] = simd::Load(from + i * next * words) ^ flip; });
        Unroll<2 * kPerHalf>([&](size_t k) INLINE_LAMBDA {
          const Floats factors = simd::Load(x + k * kLanes);
          Unroll<kColumns>([&](size_t i) INLINE_LAMBDA {
            if (k == kPerHalf) {
              codes[i] >>= 16;
              // Or the compiler converts them as unsigned, which takes x86 eight instructions.
              simd::ComputeNow(codes[i]);
            }
            const auto weights = simd::BitCast<int32_t>(codes[i] & masks[k % kPerHalf]);
            parts[i] = simd::MulAdd(simd::Convert<float>(weights), factors, parts[i]);
            simd::ComputeNow(parts[i]);
          });
        });
        x += 2 * kPerHalf * kLanes;
      } while ((from += kLanes) != end);
      Unroll<kColumns>([&](size_t i) INLINE_LAMBDA {
        totals[i] = simd::MulAdd(parts[i], Floats(blocks.scales[block + i * next]), totals[i]);
      });
    }
    sums[column] = simd::SumOfLanes(totals[0]);
    if (next != 0) sums[column + 1] = simd::SumOfLanes(totals[1]);
  }
}

}  // namespace

constexpr gemm::WeightFormat kBlockFormat = {.dtype = DType::kUint8,
                                             .element_bytes = sizeof(float),
                                             .pack = PackBlocks,
                                             .multiply = gemm::MultiplyBlock};

size_t ArrangedSize(const BlockProduct& product) {
  return DivideRoundingUp(product.depth, product.block_size) * (kLanes + product.block_size);
}

// Each block starts with four negated partial sums, for the zero point.
MICRO_KERNEL void ArrangeRow(const BlockProduct& product, const float* row, float* arranged) {
  const size_t per_word = 32 / product.bits;
  const float ratio = 1.0F / static_cast<float>(1 << product.bits);
  for (size_t block = 0; block < product.depth; block += product.block_size) {
    float* sums = std::exchange(arranged, arranged + kLanes);
    Floats sum = 0;
    for (size_t first = block; first < block + product.block_size; first += per_word * kLanes) {
      float scale = 1;
#pragma nounroll
      for (size_t k = 0; k < per_word; ++k, arranged += kLanes) {
        Floats x;
        Unroll<kLanes>([&](size_t i) INLINE_LAMBDA {
          const size_t at = first + i * per_word + k;
          x[i] = at < product.depth ? row[at] : 0;
        });
        sum -= x;
        simd::Store(arranged, x * scale);
        scale = 2 * (k + 1) == per_word ? 1 : scale * ratio;
      }
    }
    simd::Store(sums, sum);
  }
}

void MultiplyArranged(const Blocks& blocks, const float* arranged, Interval columns, float* sums) {
  (blocks.bits == 4 ? MultiplyColumns<4> : MultiplyColumns<8>)(blocks, arranged, columns, sums);
}

}  // namespace kernels::ops::quantized
