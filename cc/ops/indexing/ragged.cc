#include "cc/ops/indexing/ragged.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "cc/base/check.h"
#include "cc/ops/indexing/scatter.h"
#include "cc/runtime/memory.h"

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
void WriteSequence(const Sequence& sequence, Range items, void* out) {
  double value = sequence.start;
  for (int32_t i = items.begin; i < items.end; ++i, value += sequence.delta) {
    static_cast<T*>(out)[i] = static_cast<T>(value);
  }
}

// Where the rows of one dimension lie in a dense tensor: -1 for one that is cut off.
struct RowPositions {
  // Null for the outermost dimension, whose first `kept` rows lie in order.
  const int32_t* positions;
  int32_t kept;

  int32_t operator[](int32_t row) const {
    if (positions != nullptr) return positions[row];
    return row < kept ? row : -1;
  }
};

// Finds the position of each item when every row has room for `width`.
void PlaceItems(const RowPartition& partition, const RowPositions& rows, int32_t width,
                int32_t* positions) {
  std::fill_n(positions, partition.ItemCount(), -1);
  ForEachRow(partition, [&](int32_t row, Range items) {
    if (rows[row] < 0) return;
    int32_t* first = positions + items.begin;
    std::iota(first, first + std::min(items.size(), width), rows[row] * width);
  });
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

double Sequence::Length() const { return std::max(std::ceil((limit - start) / delta), 0.0); }

void WriteSequences(DType dtype, int32_t rows, FunctionRef<Sequence(int32_t)> sequence_of,
                    int32_t* splits, void* out) {
  const auto write = dtype == DType::kFloat32 ? WriteSequence<float> : WriteSequence<int32_t>;
  splits[0] = 0;
  for (int32_t row = 0; row < rows; ++row) {
    const Sequence sequence = sequence_of(row);
    splits[row + 1] = splits[row] + static_cast<int32_t>(sequence.Length());
    write(sequence, {splits[row], splits[row + 1]}, out);
  }
}

size_t RowPartition::ItemCount() const {
  return by_row_ids || entries.empty() ? entries.size() : entries.back();
}

int32_t RowPartition::LongestRow() const {
  int32_t longest = 0;
  ForEachRow(*this, [&](int32_t, Range items) { longest = std::max(longest, items.size()); });
  return longest;
}

Status PlaceInDense(const RaggedTensor& ragged, Shape dense, void* out) {
  DCHECK(dense.rank() > 1 && dense.count() > 0);
  std::array<Buffer<int32_t>, 2> levels;  // Each level reads one and writes the other.
  RowPositions placed{nullptr, dense[0]};
  size_t items = 0;
  for (size_t level = 0; level + 1 < dense.size(); ++level) {
    const RowPartition partition = ragged.partition(level);
    Buffer<int32_t>& positions = levels[level % 2];
    items = partition.ItemCount();
    RETURN_IF_ERROR(positions.Allocate(items));
    PlaceItems(partition, placed, dense[level + 1], positions.data());
    placed.positions = positions.data();
  }
  WriteRows({ragged.dtype, ragged.values, Ints(placed.positions, items), ragged.width, out,
             static_cast<size_t>(dense.count())});
  return Status::kOk;
}

}  // namespace kernels::ops
