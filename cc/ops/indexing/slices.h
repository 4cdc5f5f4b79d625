// Reads or writes the slices that rows of coordinates name. Those are all in range, and no output
// is empty.
#pragma once

#include <cstddef>

#include "cc/base/dtype.h"
#include "cc/base/scatter_reduction.h"
#include "cc/base/shape.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// `count` slices of a tensor that is [...shape, width].
struct IndexedSlices {
  DType dtype;
  Shape shape;
  size_t count;
  size_t width;
};

// The inputs are the tensor and the coordinates.
OperatorPtr PrepareGatherSlices(const IndexedSlices& slices);

// The inputs are the coordinates and the slices, which are added up in a tensor of zeros.
OperatorPtr PrepareSumSlices(const IndexedSlices& slices);

// The inputs are the tensor, the coordinates and the slices that replace its own.
OperatorPtr PrepareUpdateSlices(const IndexedSlices& slices);

// The same, but the slices combine with its own. For float32 and int32.
OperatorPtr PrepareReduceSlices(const IndexedSlices& slices, ScatterReduction reduction);

// The inputs are the coordinates, their values or `one_for_all`, and the value of all others.
OperatorPtr PrepareSparseToDense(const IndexedSlices& slices, bool one_for_all);

}  // namespace kernels::ops
