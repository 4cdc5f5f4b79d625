// Sorting by integer keys, in linear time.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernels::ops {

// A key and the index that it belongs to. As numbers, entries compare by key and then by index.
using SortEntry = uint64_t;

constexpr SortEntry MakeEntry(uint32_t key, uint32_t index) { return uint64_t{key} << 32 | index; }
constexpr uint32_t KeyOf(SortEntry entry) { return entry >> 32; }
constexpr uint32_t IndexOf(SortEntry entry) { return static_cast<uint32_t>(entry); }

// Finds the `k` lowest of `count` entries, and returns them in order. Entries with equal keys must
// be in order already. It overwrites `entries` and as many more that follow them.
const SortEntry* PartialSort(SortEntry* entries, size_t count, size_t k);

}  // namespace kernels::ops
