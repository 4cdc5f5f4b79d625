// Copies that permute axes.
#pragma once

#include <cstdint>
#include <optional>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// Axis i of the output is axis perm[i] of the input, which has `shape`.
OperatorPtr PrepareTranspose(DType dtype, Shape shape, Ints perm);

// From [batch, rows, columns] to [batch, columns, rows], as between channels last and first.
struct Transposition {
  int32_t batch;
  int32_t rows;
  int32_t columns;

  Transposition Inverse() const { return {batch, columns, rows}; }
  bool operator==(const Transposition&) const = default;
};

// Where a permutation of a tensor that is not empty comes down to that.
std::optional<Transposition> AsTransposition(Shape shape, Ints perm);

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

OperatorPtr PrepareDepthToSpace(DType dtype, const DepthToSpaceGeometry& geometry);

}  // namespace kernels::ops
