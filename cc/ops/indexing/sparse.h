// Sparse tensors: a matrix with the coordinates of one entry in each row, and a list of values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/base/dtype.h"

namespace kernels::ops {

// Replaces the number of entries in each row with the position of its first, where an empty row
// takes one position too. Returns the number of positions.
int64_t PlaceRows(std::span<int32_t> rows);

template <typename Coordinate, typename Value>
struct SparseEntries {
  Coordinate* coordinates;
  Value* values;
  size_t count;
};

struct RowFilling {
  DType dtype;
  size_t rank;
  SparseEntries<const int32_t, const void> in;
  const void* default_value;
  // From PlaceRows. Used up.
  std::span<int32_t> row_starts;
  SparseEntries<int32_t, void> out;
  Bool* empty_rows;
  // Where each entry went.
  int32_t* positions;
};

// Sorts entries stably by row, and gives each empty row one of the default value.
void FillEmptyRows(const RowFilling& filling);

}  // namespace kernels::ops
