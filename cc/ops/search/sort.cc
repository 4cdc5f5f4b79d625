#include "cc/ops/search/sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include "cc/base/check.h"
#include "cc/simd/vec.h"

namespace kernels::ops {
namespace {

constexpr int32_t kDigitBits = 8;
using Histogram = std::array<uint32_t, 1 << kDigitBits>;

// Up to this many moves in the worst case, insertion costs less than setting up histograms.
constexpr uint64_t kFewMoves = 3000;

// Sorts entries whose keys never fall or never rise, and returns false for any others.
MICRO_KERNEL bool SortIfOrdered(SortEntry* begin, SortEntry* end) {
  if (std::is_sorted(begin, end)) return true;
  if (!std::ranges::is_sorted(begin, end, std::greater(), KeyOf)) return false;
  // Each run of equal keys is reversed twice, and so keeps its order.
  for (SortEntry *run = begin, *next = begin; run != end; run = next) {
    while (next != end && KeyOf(*next) == KeyOf(*run)) ++next;
    std::reverse(run, next);
  }
  std::reverse(begin, end);
  return true;
}

MICRO_KERNEL void InsertionSort(SortEntry* entries, size_t count, size_t k) {
  for (size_t i = 1; i < count; ++i) {
    const SortEntry entry = entries[i];
    size_t hole = std::min(i, k);
    for (; hole > 0 && entry < entries[hole - 1]; --hole) entries[hole] = entries[hole - 1];
    entries[hole] = entry;
  }
}

// One step of a radix select: keeps, in their order, the entries in the lowest buckets of keys that
// hold `k` between them. Returns how many those are.
MICRO_KERNEL size_t KeepLowBuckets(std::span<SortEntry> entries, size_t k) {
  uint32_t lowest = UINT32_MAX;
  uint32_t highest = 0;
  for (const SortEntry entry : entries) {
    lowest = std::min(lowest, KeyOf(entry));
    highest = std::max(highest, KeyOf(entry));
  }
  const int32_t shift = std::bit_width((highest - lowest) >> kDigitBits);
  const auto bucket_of = [=](SortEntry entry) { return (KeyOf(entry) - lowest) >> shift; };
  Histogram counts{};
  for (const SortEntry entry : entries) ++counts[bucket_of(entry)];
  uint32_t buckets = 0;
  for (size_t held = 0; held < k; ++buckets) held += counts[buckets];
  size_t kept = 0;
  for (const SortEntry entry : entries) {
    entries[kept] = entry;
    kept += static_cast<size_t>(bucket_of(entry) < buckets);
  }
  return kept;
}

// One pass of a radix sort. Returns false, and writes nothing, if all entries share the digit.
MICRO_KERNEL bool SortByDigit(const SortEntry* from, size_t count, int32_t shift, SortEntry* to) {
  const auto digit_of = [=](SortEntry entry) {
    return static_cast<uint8_t>(KeyOf(entry) >> shift);
  };
  Histogram next{};
  for (size_t i = 0; i < count; ++i) ++next[digit_of(from[i])];
  if (next[digit_of(from[0])] == count) return false;
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  for (size_t i = 0; i < count; ++i) to[next[digit_of(from[i])]++] = from[i];
  return true;
}

}  // namespace

const SortEntry* PartialSort(SortEntry* entries, size_t count, size_t k) {
  DCHECK(0 < k && k <= count);
  // Insertion moves an entry this many places at most, in any order.
  constexpr size_t kFewPlaces = 8;
  if (k > kFewPlaces && SortIfOrdered(entries, entries + count)) return entries;
  const auto has_few_moves = [&] { return uint64_t{count} * k <= kFewMoves; };
  if (count >= 2 * k && !has_few_moves()) count = KeepLowBuckets({entries, count}, k);
  if (has_few_moves()) {
    InsertionSort(entries, count, k);
    return entries;
  }
  SortEntry* spare = entries + count;
  for (int32_t shift = 0; shift < 32; shift += kDigitBits) {
    if (SortByDigit(entries, count, shift, spare)) std::swap(entries, spare);
  }
  return entries;
}

}  // namespace kernels::ops
