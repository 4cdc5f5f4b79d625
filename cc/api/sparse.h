// Sparse tensors. `indices` is int32, with the coordinates of one entry in each row.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

// Sorts the entries by their first coordinate, which is below `rows`, and gives each empty row one
// of `default_value`. `empty_rows` is a bool for each row, and `positions` says where each entry
// went.
Status SparseFillEmptyRows(Input indices, Input values, Input default_value,
                           ResizedOutput out_indices, ResizedOutput out_values, Output empty_rows,
                           Output positions, Positive rank, Size rows);

// The coordinates that `count` entries have once `shape` becomes `new_shape`. Refuses a coordinate
// that is outside its axis.
Status SparseReshape(Input indices, Output out, Size count, Shape shape, Shape new_shape);

using SparseSegmentReduction = Status(Input data, Input indices, Input segment_ids,
                                      ResizedOutput out, Size rows, Size width);

// The sum, or the mean, of the rows of `data` that `indices` picks, in each segment. `data` is
// [rows, width] of float32 or int32. `segment_ids` is sorted, and its last names the last row of
// `out`.
SparseSegmentReduction SparseSegmentSum, SparseSegmentMean;

}  // namespace kernels::api
