#include "cc/ops/search/bisect.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"

namespace kernels::ops {
namespace {

using simd::Vec;

// Four searches at once and no branch, so that their loads overlap and nothing is mispredicted.
template <typename T>
MICRO_KERNEL Vec<int32_t> Bisect(const T* sorted, int32_t size, Vec<T> values, bool after_equals) {
  const simd::Mask passes_equals = after_equals ? -1 : 0;
  Vec<int32_t> low = 0;
  Vec<int32_t> high = size;
  for (int32_t left = size; left > 0; left /= 2) {
    const Vec<int32_t> middle = simd::KeepLess(low + ((high - low) >> 1), simd::Splat(size - 1));
    const Vec<T> found{sorted[middle[0]], sorted[middle[1]], sorted[middle[2]], sorted[middle[3]]};
    const simd::Mask above = (found < values) | ((found == values) & passes_equals);
    const simd::Mask open = low < high;
    low = (open & above) ? middle + 1 : low;
    high = (open & ~above) ? middle : high;
  }
  return high;
}

Cost CostOfSearch(int32_t size) { return 2 + 4 * std::bit_width(static_cast<uint32_t>(size)); }

// Writes the running sums of `size` weights, and returns what they are shares of.
MICRO_KERNEL float Accumulate(const float* weights, size_t size, bool normalized, float* sums) {
  if (!normalized) {
    float greatest = -std::numeric_limits<float>::infinity();
    for (size_t i = 0; i < size; ++i) greatest = std::max(greatest, weights[i]);
    simd::Transform(size, sums, [&](Vec<float> x) { return simd::Exp(x - greatest); }, weights);
    weights = sums;
  }
  double sum = 0;
  for (size_t i = 0; i < size; ++i) sums[i] = static_cast<float>(sum += weights[i]);
  return normalized ? 1 : sums[size - 1];
}

}  // namespace

template <typename T>
void SearchSorted(const Searches& searches, const T* sorted, const T* values, bool after_equals,
                  int32_t* out) {
  const auto [rows, size, queries] = searches;
  ParallelFor(rows * queries, CostOfSearch(size), [&](size_t begin, size_t end, size_t) {
    while (begin < end) {
      const size_t row = begin / queries;
      const size_t count = std::min(end, (row + 1) * queries) - begin;
      const auto search = [&](Vec<T> x) {
        return Bisect(sorted + row * size, size, x, after_equals);
      };
      simd::Transform(count, out + begin, search, values + begin);
      begin += count;
    }
  });
}

template void SearchSorted(const Searches&, const float*, const float*, bool, int32_t*);
template void SearchSorted(const Searches&, const int32_t*, const int32_t*, bool, int32_t*);

Status PickClasses(const Searches& searches, const float* weights, bool normalized,
                   const float* uniforms, int32_t* out) {
  const auto [rows, size, queries] = searches;
  if (rows == 0 || queries == 0) return Status::kOk;
  ThreadScratch<float> scratch;
  RETURN_IF_ERROR(scratch.Allocate(size));
  const Cost cost = 8 * Cost{size} + queries * CostOfSearch(size);
  ParallelFor(rows, cost, [&](size_t begin, size_t end, size_t thread) {
    float* sums = scratch.For(thread);
    for (size_t row = begin; row < end; ++row) {
      const float total = Accumulate(weights + row * size, size, normalized, sums);
      // A number that was rounded up to 1 would pick the last class, however unlikely that is.
      constexpr float kBelowOne = 1 - std::numeric_limits<float>::epsilon() / 2;
      const auto pick = [&](Vec<float> uniform) {
        return Bisect(sums, size - 1, simd::KeepLess(uniform, simd::Splat(kBelowOne)) * total,
                      true);
      };
      simd::Transform(queries, out + row * queries, pick, uniforms + row * queries);
    }
  });
  return Status::kOk;
}

}  // namespace kernels::ops
