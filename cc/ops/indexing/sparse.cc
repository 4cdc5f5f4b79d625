#include "cc/ops/indexing/sparse.h"

#include <algorithm>
#include <utility>

#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/indexing/scatter.h"

namespace kernels::ops {

int64_t PlaceRows(std::span<int32_t> rows) {
  int64_t total = 0;
  for (int32_t& row : rows) total += std::max(std::exchange(row, static_cast<int32_t>(total)), 1);
  return total;
}

void FillEmptyRows(const RowFilling& filling) {
  const auto& [dtype, rank, in, default_value, row_starts, out, empty_rows, positions] = filling;
  std::fill_n(empty_rows, row_starts.size(), 1);
  for (size_t i = 0; i < in.count; ++i) {
    const int32_t row = in.coordinates[i * rank];
    empty_rows[row] = 0;
    positions[i] = row_starts[row]++;
  }

  FillWithZeros(DType::kInt32, out.count * rank, out.coordinates);
  Repeat(dtype, default_value, 1, out.count, out.values);
  for (size_t row = 0; row < row_starts.size(); ++row) {
    if (empty_rows[row] != 0) out.coordinates[row_starts[row] * rank] = static_cast<int32_t>(row);
  }
  const Ints targets(positions, in.count);
  WriteRows({DType::kInt32, in.coordinates, targets, rank, out.coordinates, out.count});
  WriteRows({dtype, in.values, targets, 1, out.values, out.count});
}

}  // namespace kernels::ops
