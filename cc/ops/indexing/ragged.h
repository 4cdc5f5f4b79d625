// Ragged tensors: a list of items, cut into rows of different lengths.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"

namespace kernels::ops {

// Lists the items of the `chosen` rows, and the splits that cut that list into them.
void GatherRaggedRows(Ints splits, Ints chosen, int32_t* out_splits, int32_t* out_items);

// Writes `count` values of a float32 or int32 sequence, all of which the type can hold.
void WriteSequence(DType dtype, double start, double delta, size_t count, void* out);

// One ragged dimension: the row of each item, or the first item of each row and then the total.
struct RowPartition {
  Ints entries;
  bool by_row_ids;

  size_t ItemCount() const;
  int32_t LongestRow() const;
};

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
                int32_t* positions);

}  // namespace kernels::ops
