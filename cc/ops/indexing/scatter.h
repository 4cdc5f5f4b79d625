// Writes or adds rows at the places that indices name, in the order of the indices.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/scatter_reduction.h"
#include "cc/base/shape.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// Row i of `in` goes to row targets[i] of `out`, or nowhere if `out` has no such row.
struct Scatter {
  DType dtype;
  const void* in;
  Ints targets;
  size_t width;
  void* out;
  size_t out_rows;
  // Whether `in` has just one row, which serves every target.
  bool one_source = false;
};

// Leaves the other rows alone. The last of several writes to a row stays.
void WriteRows(const Scatter& scatter);

// Each row of `out` becomes the sum of those sent to it. int32 wraps, and bool saturates.
void SumRows(const Scatter& scatter);

// Combines each row of `out` with those sent to it. For float32 and int32.
void CombineRows(const Scatter& scatter, ScatterReduction reduction);

// As SumRows, but long float32 sums are kept in float64. The inputs are the rows and their targets.
OperatorPtr PrepareSegmentSum(DType dtype, size_t rows, size_t width, size_t segments);

// Each row of `out` becomes the sum, or the mean, of the rows sources[i] whose targets[i] it is.
// The targets are sorted and all in range. For float32 and int32.
void ReduceSegments(const Scatter& scatter, const int32_t* sources, bool mean);

}  // namespace kernels::ops
