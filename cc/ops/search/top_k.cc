// A row is filtered into a list of candidates. Whenever the list is full, all but its best `k` go,
// and the worst of those raises the filter's bar. That takes linear time in any order of values.
#include "cc/ops/search/top_k.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <type_traits>

#include "cc/ops/search/sort.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/constant.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using simd::kLanes;

// Integers in the order of the values, in which NaN is highest and the two zeros are equal.
using Ranks = simd::Vec<int32_t>;
constexpr int32_t kLowestRank = std::numeric_limits<int32_t>::min();
constexpr int32_t kHighestRank = std::numeric_limits<int32_t>::max();

ALWAYS_INLINE Ranks RanksOf(simd::Vec<int32_t> x) { return x; }
ALWAYS_INLINE Ranks RanksOf(simd::Vec<float> x) {
  constexpr int32_t kFirstNan = 0x7F80'0001;
  const Ranks magnitude = simd::KeepLess(simd::BitCast<int32_t>(x) & simd::Constant<kHighestRank>(),
                                         simd::Constant<kFirstNan>());
  const simd::Mask negative = x < 0;
  return (magnitude ^ negative) - negative;
}

// A value such that all below it have a lower rank than `rank`.
template <typename T>
T ValueAt(int32_t rank) {
  if constexpr (std::is_integral_v<T>) return rank;
  if (rank == kLowestRank) return std::numeric_limits<T>::quiet_NaN();
  const auto bits = static_cast<uint32_t>(rank);
  return std::bit_cast<T>(rank < 0 ? -bits | 0x8000'0000 : bits);
}

// Keys fall as ranks rise, so that the best entry is the lowest.
uint32_t KeyFor(int32_t rank) { return rank ^ kHighestRank; }
int32_t RankOf(SortEntry entry) { return static_cast<int32_t>(KeyOf(entry)) ^ kHighestRank; }

struct Candidates {
  SortEntry* entries;
  size_t count;
  size_t capacity;
};

// Adds the values from `next` on whose rank is at least `bar`. Returns where it had to stop.
template <typename T>
MICRO_KERNEL size_t Filter(const T* row, size_t next, size_t size, int32_t bar, Candidates& list) {
  auto [entries, count, capacity] = list;
  const simd::Vec<T> bar_value = ValueAt<T>(bar);
  const auto are_below = [&](size_t at) { return simd::Load(row + at) < bar_value; };
  for (; next < size && count + kLanes <= capacity; next += kLanes) {
    // Soon nearly all vectors hold no candidate.
    while (next + 2 * kLanes < size &&
           !simd::AnyLane(~(are_below(next) & are_below(next + kLanes)))) {
      next += 2 * kLanes;
    }
    const size_t lanes = std::min<size_t>(kLanes, size - next);
    const Ranks ranks = RanksOf(simd::LoadFirst(row + next, lanes));
    simd::Unroll<kLanes>([&](auto lane) INLINE_LAMBDA {
      entries[count] = MakeEntry(KeyFor(ranks[lane()]), next + lane);
      count += static_cast<size_t>(ranks[lane()] >= bar) & static_cast<size_t>(lane() < lanes);
    });
  }
  list.count = count;
  return next;
}

// A rank that at least `k` values reach: the highest of the minima of stretches that long.
template <typename T>
MICRO_KERNEL int32_t RankReachedBy(size_t k, const T* row, size_t size) {
  const size_t stretch = RoundUp<size_t>(k, 8 * kLanes);
  int32_t reached = kLowestRank;
  for (; size >= stretch; size -= stretch, row += stretch) {
    Ranks least = kHighestRank;
    for (size_t i = 0; i < stretch; i += kLanes) {
      least = simd::KeepLess(least, RanksOf(simd::Load(row + i)));
    }
    reached = std::max(reached, __builtin_reduce_min(least));
  }
  return reached;
}

template <typename T>
const SortEntry* SelectFromRow(const T* row, size_t size, size_t k, Candidates list) {
  int32_t bar = kLowestRank;
  bool has_looked_ahead = false;
  for (size_t next = 0;;) {
    const size_t first = next;
    next = Filter(row, first, size, bar, list);
    const SortEntry* best = PartialSort(list.entries, list.count, k);
    if (next >= size || RankOf(best[k - 1]) == kHighestRank) return best;
    bar = std::max(bar, RankOf(best[k - 1]) + 1);
    // Where values keep rising, most pass the bar, so it pays to find out how high they will get.
    if (first > 0 && next - first < 2 * (list.count - k) && !has_looked_ahead) {
      bar = std::max(bar, RankReachedBy(k, row + next, size - next));
      has_looked_ahead = true;
    }
    std::memmove(list.entries, best, k * sizeof(SortEntry));
    list.count = k;
  }
}

template <typename T>
OperatorPtr PrepareTopKOf(size_t rows, size_t size, size_t k) {
  // Several times `k`, so that the list is seldom cut, and a vector to spare for the filter.
  const size_t capacity = std::min<int64_t>(size, 4 * int64_t{k} + 16) + kLanes;
  const Cost cost = size / 2 + 24 * Cost{capacity};
  ScratchLayout layout;
  const auto lists = layout.AddPerThread<SortEntry>(ThreadsFor(rows, cost), 2, capacity);
  return MakeOperator(layout, [=](const Arguments& arguments) {
    T* values = arguments.output<T>(0);
    auto* indices = arguments.output<int32_t>(1);
    ParallelFor(rows, cost, [&](size_t begin, size_t end, size_t thread) {
      const Candidates empty{lists.In(arguments.scratch, thread), 0, capacity};
      for (size_t r = begin; r < end; ++r) {
        const T* row = arguments.input<T>() + r * size;
        const SortEntry* best = SelectFromRow(row, size, k, empty);
        for (size_t i = 0; i < k; ++i) {
          indices[r * k + i] = IndexOf(best[i]);
          values[r * k + i] = row[IndexOf(best[i])];
        }
      }
    });
  });
}

}  // namespace

OperatorPtr PrepareTopK(DType dtype, size_t rows, size_t size, size_t k) {
  DCHECK(rows > 0 && k > 0 && k <= size);
  return dtype == DType::kFloat32 ? PrepareTopKOf<float>(rows, size, k)
                                  : PrepareTopKOf<int32_t>(rows, size, k);
}

}  // namespace kernels::ops
