#include "cc/ops/search/sort.h"

#include <array>
#include <numeric>
#include <utility>

#include "cc/simd/vec.h"

namespace kernels::ops {
namespace {

MICRO_KERNEL void SortByByte(const SortEntry* from, size_t count, int32_t shift, SortEntry* to) {
  const auto byte_of = [&](SortEntry entry) { return (KeyOf(entry) >> shift) & 0xFF; };
  std::array<uint32_t, 256> next{};
  for (size_t i = 0; i < count; ++i) ++next[byte_of(from[i])];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  for (size_t i = 0; i < count; ++i) to[next[byte_of(from[i])]++] = from[i];
}

}  // namespace

void SortByKey(SortEntry* entries, SortEntry* spare, size_t count) {
  // An even number of passes ends in `entries`.
  for (int32_t shift = 0; shift < 32; shift += 8) {
    SortByByte(entries, count, shift, spare);
    std::swap(entries, spare);
  }
}

}  // namespace kernels::ops
