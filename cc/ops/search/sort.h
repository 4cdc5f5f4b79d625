// Sorting in linear time, by integer keys.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernels::ops {

// A key and the index that it belongs to. As numbers, entries compare by key and then by index.
using SortEntry = uint64_t;

constexpr SortEntry MakeEntry(uint32_t key, uint32_t index) { return uint64_t{key} << 32 | index; }
constexpr uint32_t KeyOf(SortEntry entry) { return entry >> 32; }
constexpr uint32_t IndexOf(SortEntry entry) { return static_cast<uint32_t>(entry); }

// Puts the lowest key first, and keeps the order of equal ones. `spare` holds `count` entries too.
void SortByKey(SortEntry* entries, SortEntry* spare, size_t count);

}  // namespace kernels::ops
