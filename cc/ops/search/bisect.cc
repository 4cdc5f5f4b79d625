#include "cc/ops/search/bisect.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "cc/ops/reduce/lines.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"

namespace kernels::ops {
namespace {

using simd::Vec;

// Four searches at once and no branch, so that their loads overlap and nothing is mispredicted.
// Each has a row of its own, at `starts`.
template <typename T>
ALWAYS_INLINE Vec<int32_t> Bisect(const T* sorted, Vec<int32_t> starts, int32_t size, Vec<T> values,
                                  bool after_equals) {
  const simd::Mask passes_equals = after_equals ? -1 : 0;
  Vec<int32_t> low = 0;
  Vec<int32_t> high = size;
  for (int32_t left = size; left > 0; left /= 2) {
    const Vec<int32_t> middle = simd::KeepLess(low + ((high - low) >> 1), simd::Splat(size - 1));
    const Vec<int32_t> at = starts + middle;
    const Vec<T> found{sorted[at[0]], sorted[at[1]], sorted[at[2]], sorted[at[3]]};
    const simd::Mask above = (found < values) | ((found == values) & passes_equals);
    const simd::Mask open = low < high;
    low = (open & above) ? middle + 1 : low;
    high = (open & ~above) ? middle : high;
  }
  return high;
}

// Answers `count` queries from `first` on, whichever rows they belong to.
template <typename T>
MICRO_KERNEL void SearchRows(Searches searches, bool after_equals, const Arguments& arguments,
                             size_t first, size_t count) {
  const auto [rows, size, queries] = searches;
  const T* sorted = arguments.input<T>(0);
  const T* values = arguments.input<T>(1) + first;
  int32_t* out = arguments.output<int32_t>() + first;
  // Each lane's row and query advance by a vector's worth, with a carry.
  const Vec<uint32_t> indices = static_cast<uint32_t>(first) + Vec<uint32_t>{0, 1, 2, 3};
  Vec<uint32_t> row = indices / queries;
  Vec<uint32_t> query = indices % queries;
  const uint32_t row_step = simd::kLanes / queries;
  const uint32_t query_step = simd::kLanes % queries;
  for (size_t i = 0; i < count; i += simd::kLanes) {
    const size_t lanes = std::min<size_t>(simd::kLanes, count - i);
    const Vec<int32_t> starts =
        simd::KeepLess(simd::BitCast<int32_t>(row), simd::Splat(rows - 1)) * size;
    simd::StoreFirst(out + i,
                     Bisect(sorted, starts, size, simd::LoadFirst(values + i, lanes), after_equals),
                     lanes);
    query += query_step;
    const auto carries = simd::BitCast<uint32_t>(query >= static_cast<uint32_t>(queries));
    query -= carries & queries;
    row += row_step - carries;
  }
}

MICRO_KERNEL Vec<int32_t> PickClass(const float* sums, int32_t classes, Vec<float> shares) {
  return Bisect(sums, 0, classes - 1, shares, /*after_equals=*/true);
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

OperatorPtr PrepareSearchSorted(const Searches& searches, DType dtype, bool after_equals) {
  DCHECK(searches.rows > 0 && searches.queries > 0);
  const auto search = dtype == DType::kFloat32 ? SearchRows<float> : SearchRows<int32_t>;
  return MakeOperator([=](const Arguments& arguments) {
    ForEachBatch(searches.rows * searches.queries, CostOfSearch(searches.size),
                 [&](size_t first, size_t count) {
                   search(searches, after_equals, arguments, first, count);
                 });
  });
}

OperatorPtr PreparePickClasses(const Searches& searches, bool normalized) {
  const auto [rows, size, queries] = searches;
  DCHECK(rows > 0 && size > 0 && queries > 0);
  const Cost cost = 8 * Cost{size} + queries * CostOfSearch(size);
  ScratchLayout layout;
  const auto running_sums = layout.AddPerThread<float>(ThreadsFor(rows, cost), size);
  return MakeOperator(layout, [=](const Arguments& arguments) {
    ParallelFor(rows, cost, [&](size_t begin, size_t end, size_t thread) {
      float* sums = running_sums.In(arguments.scratch, thread);
      for (size_t row = begin; row < end; ++row) {
        const float total = Accumulate(arguments.input(0) + row * size, size, normalized, sums);
        // A number that was rounded up to 1 would pick the last class, however unlikely that is.
        constexpr float kBelowOne = 1 - std::numeric_limits<float>::epsilon() / 2;
        const auto pick = [&](Vec<float> uniform) {
          return PickClass(sums, size, simd::KeepLess(uniform, simd::Splat(kBelowOne)) * total);
        };
        simd::Transform(queries, arguments.output<int32_t>() + row * queries, pick,
                        arguments.input(1) + row * queries);
      }
    });
  });
}

}  // namespace kernels::ops
