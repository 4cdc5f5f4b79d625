// One row times packed panels, as a decoder multiplies for each token. Memory bounds it.
#pragma once

#include <array>
#include <cstddef>

#include "cc/ops/gemm/destination.h"
#include "cc/ops/gemm/packing.h"
#include "cc/simd/bfloat.h"
#include "cc/simd/half.h"
#include "cc/simd/loops.h"

namespace kernels::ops::gemm {

// Four panels give eight sums, which hides the latency of two multiply-adds a cycle.
constexpr int32_t kRowPanels = 4;
constexpr size_t kRowColumns = kRowPanels * kPanelWidth;

// `columns` is a multiple of kRowColumns. The sums are those of a tile, in the same order.
template <typename Weight>
MICRO_KERNEL void MultiplyRow(const float* row, size_t depth, const void* packed, size_t columns,
                              const Destination& out) {
  using simd::kLanes;
  // Each works through a quarter of the columns: the prefetcher follows only long streams.
  const size_t share = columns / kRowPanels;
  for (size_t column = 0; column < share; column += kPanelWidth) {
    std::array<simd::Vec<float>, 2 * kRowPanels> sums{};
    const Weight* weights = static_cast<const Weight*>(packed) + column * depth;
#pragma nounroll
    for (const float* x = row; x != row + depth; ++x, weights += kPanelWidth) {
      const simd::Vec<float> factor = *x;
      simd::Unroll<kRowPanels>([&](size_t i) INLINE_LAMBDA {
        const auto [first, second] = simd::LoadPair(weights + i * share * depth);
        sums[2 * i] = simd::MulAdd(factor, first, sums[2 * i]);
        sums[2 * i + 1] = simd::MulAdd(factor, second, sums[2 * i + 1]);
        simd::ComputeNow(sums[2 * i + 1]);
      });
    }
    std::array<float, kRowColumns> stored;
    simd::Unroll<2 * kRowPanels>(
        [&](size_t i) INLINE_LAMBDA { simd::Store(stored.data() + i * kLanes, sums[i]); });
#pragma nounroll
    for (size_t i = 0; i < kRowColumns; i += kLanes) {
      const size_t at = column + i / kPanelWidth * share + i % kPanelWidth;
      out.Store(at, simd::Load(stored.data() + i), LoadBias(out.bias, at), kLanes);
    }
  }
}

}  // namespace kernels::ops::gemm
