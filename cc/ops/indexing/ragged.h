// Ragged tensors: a list of items, cut into rows of different lengths.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/function_ref.h"
#include "cc/base/shape.h"
#include "cc/base/status.h"

namespace kernels::ops {

// Lists the items of the `chosen` rows, and the splits that cut that list into them.
void GatherRaggedRows(Ints splits, Ints chosen, int32_t* out_splits, int32_t* out_items);

// The values from `start` up to `limit`, in steps of `delta`.
struct Sequence {
  double start;
  double limit;
  double delta;

  // It may be NaN, or beyond any tensor.
  double Length() const;
};

// Writes `rows` sequences of float32 or int32 one after another, and the splits that cut them.
void WriteSequences(DType dtype, int32_t rows, FunctionRef<Sequence(int32_t row)> sequence_of,
                    int32_t* splits, void* out);

// One ragged dimension: the row of each item, or the first item of each row and then the total.
struct RowPartition {
  Ints entries;
  bool by_row_ids;

  size_t ItemCount() const;
  int32_t LongestRow() const;
};

struct RaggedTensor {
  DType dtype;
  // `width` elements for each item of the innermost partition.
  const void* values;
  size_t width;
  // From the outermost ragged dimension inwards.
  FunctionRef<RowPartition(size_t level)> partition;
};

// Copies the items that fit into `out`, of [...dense, width], and leaves the rest of that alone.
// `dense` is not empty, and has one axis more than there are partitions.
Status PlaceInDense(const RaggedTensor& ragged, Shape dense, void* out);

}  // namespace kernels::ops
