// Ragged tensors: a list of items, cut into rows by int32 splits. Row i holds the items from
// `splits[i]` up to `splits[i + 1]`.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

// Picks the rows that `indices` names from one ragged dimension of `item_count` items. `out_items`
// lists their items, as indices for the next dimension or for GatherV2, and `out_splits` cuts it.
Status RaggedGather(Input splits, Input indices, Output out_splits, ResizedOutput out_items,
                    Size item_count);

// A row for each range, from its start up to its limit. `starts`, `limits` and `deltas` are all
// float32 or all int32, with `rows` elements or one for all rows.
Status RaggedRange(Input starts, Input limits, Input deltas, Output out_splits,
                   ResizedOutput out_values, Size rows);

// Pads or cuts a ragged tensor of `rows` rows to [...shape, width]. Each ragged dimension has a
// partition: splits or, where `by_row_ids` is not 0, the row of each item. A -1 in `shape` stands
// for the longest row, and `out_shape` receives the result. `values` has `width` elements for each
// item, and `default_value` has `width` or 1.
Status RaggedTensorToTensor(Input values, Input default_value, Inputs partitions, ResizedOutput out,
                            Output out_shape, Ints by_row_ids, Ints shape, Size rows, Size width);

}  // namespace kernels::api
