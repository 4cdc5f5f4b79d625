// Copies the rows that indices name.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// From [batch, outer, rows, width] to [batch, outer, picks, width], which is not empty.
struct GatherGeometry {
  int32_t batch;
  int32_t outer;
  int32_t rows;
  int32_t picks;
  int32_t width;
};

// `indices` is [batch, picks], each below `rows`.
void Gather(DType dtype, const void* in, const int32_t* indices, const GatherGeometry& geometry,
            void* out);

// The inputs are the tables and the indices. Here the output may be empty.
OperatorPtr PrepareGather(DType dtype, const GatherGeometry& geometry);

}  // namespace kernels::ops
