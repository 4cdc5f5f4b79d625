// Kernels that read or write where int32 indices say. Other tensors of a call share one dtype: any
// numeric one where elements are only moved, and float32, int32 or bool for sums and OneHot.
// Sums of int32 wrap, and sums of bool saturate.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/base/scatter_reduction.h"

namespace kernels::api {

// From `x` of [batch, outer, rows, width] and `indices` of [batch, picks] to [batch, outer, picks,
// width]. Refuses an index that is no row.
Status GatherV2(Input x, Input indices, Output out, Size batch, Size outer, Size rows, Size picks,
                Size width);

// Picks `count` slices of `width` elements from `x`, of [...shape, width]. Each row of `indices`
// has a coordinate for each axis of `shape`. Refuses a coordinate that is outside its axis.
Status GatherNd(Input x, Input indices, Output out, Shape shape, Size count, Size width);

// Adds `count` slices to zeros of [...shape, width], at `indices` as in GatherNd.
Status ScatterNd(Input indices, Input updates, Output out, Shape shape, Size count, Size width);

// Writes `count` slices over a copy of `x`, at `indices` as in GatherNd. The last write stays.
Status TensorScatterUpdate(Input x, Input indices, Input updates, Output out, Shape shape,
                           Size count, Size width);

// The same, but each update combines with the element that is there. Of float32 or int32.
Status TensorScatterReduce(Input x, Input indices, Input updates, Output out, Shape shape,
                           Size count, Size width, ScatterReduction reduction);

// Writes `count` elements over a tensor of `default_value`, at `indices` as in GatherNd. `values`
// has an element for each, or one for all.
Status SparseToDense(Input indices, Input values, Input default_value, Output out, Shape shape,
                     Size count);

// Adds each row of `x` to the row of `out` that its id names, if there is one.
Status UnsortedSegmentSum(Input x, Input segment_ids, Output out, Size num_segments, Size width);

// A row of `depth` elements for each index: `on_value` at the index, if it is in range, and
// `off_value` elsewhere.
Status OneHot(Input indices, Output out, Size depth, Real on_value, Real off_value);

// The square matrix with `x` on its diagonal.
Status Diag(Input x, Output out);

// For each row of `x`, of [rows, columns], the total weight of each value below `size`, or with
// `binary_output` whether it occurs. Empty `weights` weigh 1. Refuses a negative value.
Status DenseBincount(Input x, Input weights, Output out, Size rows, Size columns, Size size,
                     Flag binary_output);

}  // namespace kernels::api
