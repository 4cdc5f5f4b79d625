// Copies that permute axes.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"

namespace kernels::ops {

// Axis i of `out` is axis perm[i] of `in`.
void Transpose(DType dtype, const void* in, Shape shape, Ints perm, void* out);

// From [batch, rows, columns] to [batch, columns, rows]. Threaded: not for use in a parallel loop.
void TransposeMatrices(const float* in, int32_t batch, int32_t rows, int32_t columns, float* out);

struct DepthToSpaceGeometry {
  int32_t batch;
  int32_t in_h;
  int32_t in_w;
  int32_t out_depth;
  int32_t block;
  Layout layout;
};

void DepthToSpace(DType dtype, const void* in, const DepthToSpaceGeometry& geometry, void* out);

}  // namespace kernels::ops
