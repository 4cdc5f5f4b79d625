#include "cc/ops/search/top_k.h"

#include <bit>
#include <cmath>
#include <utility>

#include "cc/ops/search/sort.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/vec.h"

namespace kernels::ops {
namespace {

using simd::kLanes;

// Keys that fall as values rise, so that the best entry is the lowest.
uint32_t KeyFor(int32_t value) { return static_cast<uint32_t>(value) ^ 0x7FFF'FFFF; }

uint32_t KeyFor(float value) {
  // Adding 0 turns -0 into its equal, 0.
  const auto bits = std::bit_cast<uint32_t>(value + 0.0F);
  const uint32_t flipped = (bits >> 31) != 0 ? 0 : 0x7FFF'FFFF;
  return std::isnan(value) ? 0 : bits ^ flipped;
}

// Puts `entry` at `hole` or below, in a binary heap with the highest entry on top.
void SiftDown(SortEntry* heap, size_t count, size_t hole, SortEntry entry) {
  for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
    child += static_cast<size_t>(heap[std::min(child + 1, count - 1)] > heap[child]);
    if (heap[child] < entry) break;
    heap[std::exchange(hole, child)] = heap[child];
  }
  heap[hole] = entry;
}

// Keeps the best `k` in a heap. Soon nearly all vectors hold nothing that beats the worst of them.
template <typename T>
MICRO_KERNEL void SelectFew(const T* row, size_t size, size_t k, SortEntry* heap) {
  for (size_t i = k; i-- > 0;) SiftDown(heap, k, i, MakeEntry(KeyFor(row[i]), i));
  for (size_t i = k; i < size;) {
    const simd::Vec<T> worst = row[IndexOf(heap[0])];
    while (i + kLanes <= size && !simd::AnyLane(~(simd::Load(row + i) <= worst))) i += kLanes;
    for (const size_t end = std::min(i + kLanes, size); i < end; ++i) {
      const SortEntry entry = MakeEntry(KeyFor(row[i]), i);
      if (entry < heap[0]) SiftDown(heap, k, 0, entry);
    }
  }
  for (size_t last = k - 1; last > 0; --last) {
    SiftDown(heap, last, 0, std::exchange(heap[last], heap[0]));
  }
}

template <typename T>
MICRO_KERNEL void SortRow(const T* row, size_t size, SortEntry* entries) {
  for (size_t i = 0; i < size; ++i) entries[i] = MakeEntry(KeyFor(row[i]), i);
  SortByKey(entries, entries + size, size);
}

}  // namespace

template <typename T>
Status TopK(const T* x, size_t rows, size_t size, size_t k, T* values, int32_t* indices) {
  if (rows == 0 || k == 0) return Status::kOk;
  // In random order about k ln(size / k) values enter the heap, and k leave it.
  const Cost heap_cost =
      size / 2 + Cost{k} * (1 + std::bit_width(size / k)) * 8 * std::bit_width(k);
  const Cost sort_cost = 2000 + 24 * Cost{size};
  const bool sorts = sort_cost < heap_cost;
  ThreadScratch<SortEntry> scratch;
  RETURN_IF_ERROR(scratch.Allocate(sorts ? 2 * int64_t{size} : k));
  ParallelFor(rows, std::min(heap_cost, sort_cost), [&](size_t begin, size_t end, size_t thread) {
    SortEntry* entries = scratch.For(thread);
    for (size_t r = begin; r < end; ++r) {
      const T* row = x + r * size;
      sorts ? SortRow(row, size, entries) : SelectFew(row, size, k, entries);
      for (size_t i = 0; i < k; ++i) {
        indices[r * k + i] = IndexOf(entries[i]);
        values[r * k + i] = row[IndexOf(entries[i])];
      }
    }
  });
  return Status::kOk;
}

template Status TopK(const float*, size_t, size_t, size_t, float*, int32_t*);
template Status TopK(const int32_t*, size_t, size_t, size_t, int32_t*, int32_t*);

}  // namespace kernels::ops
