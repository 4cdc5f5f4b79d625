#include "cc/ops/indexing/ragged.h"

#include <algorithm>
#include <numeric>

#include "cc/base/function_ref.h"

namespace kernels::ops {
namespace {

// Calls `visit(row, items)` for each row of splits, or each run of equal row ids.
void ForEachRow(const RowPartition& partition, FunctionRef<void(int32_t, Range)> visit) {
  const Ints entries = partition.entries;
  const auto count = static_cast<int32_t>(entries.size());
  if (!partition.by_row_ids) {
    for (int32_t row = 0; row + 1 < count; ++row) visit(row, {entries[row], entries[row + 1]});
    return;
  }
  for (int32_t begin = 0, end = 0; begin < count; begin = end) {
    while (end < count && entries[end] == entries[begin]) ++end;
    visit(entries[begin], {begin, end});
  }
}

template <typename T>
void WriteSequenceOf(double value, double delta, size_t count, void* out) {
  for (size_t i = 0; i < count; ++i, value += delta)
    static_cast<T*>(out)[i] = static_cast<T>(value);
}

}  // namespace

void GatherRaggedRows(Ints splits, Ints chosen, int32_t* out_splits, int32_t* out_items) {
  int32_t total = 0;
  *out_splits++ = 0;
  for (const int32_t row : chosen) {
    const int32_t length = splits[row + 1] - splits[row];
    std::iota(out_items + total, out_items + total + length, splits[row]);
    *out_splits++ = total += length;
  }
}

void WriteSequence(DType dtype, double start, double delta, size_t count, void* out) {
  if (dtype == DType::kFloat32) return WriteSequenceOf<float>(start, delta, count, out);
  WriteSequenceOf<int32_t>(start, delta, count, out);
}

size_t RowPartition::ItemCount() const {
  return by_row_ids || entries.empty() ? entries.size() : entries.back();
}

int32_t RowPartition::LongestRow() const {
  int32_t longest = 0;
  ForEachRow(*this, [&](int32_t, Range items) { longest = std::max(longest, items.size()); });
  return longest;
}

void PlaceItems(const RowPartition& partition, const RowPositions& rows, int32_t width,
                int32_t* positions) {
  std::fill_n(positions, partition.ItemCount(), -1);
  ForEachRow(partition, [&](int32_t row, Range items) {
    if (rows[row] < 0) return;
    int32_t* first = positions + items.begin;
    std::iota(first, first + std::min(items.size(), width), rows[row] * width);
  });
}

}  // namespace kernels::ops
