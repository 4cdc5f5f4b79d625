// Matrix products. The matrices of `a` are [rows, depth] and those of `b` are [depth, columns],
// each the other way round if transposed. The axes in front of them, `a_batch` and `b_batch`,
// broadcast to `out_batch`.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/api/support/fusion.h"

namespace kernels::api {

struct MatMulGeometry {
  Shape a_batch;
  Shape b_batch;
  Shape out_batch;
  Size rows;
  Size depth;
  Size columns;
  Flag transpose_a;
  Flag transpose_b;
};

// All tensors are float32, or all int32, which wraps round. With float32, `b` may be float16, which
// halves its memory. The arithmetic is still float32.
Status BatchMatMul(Input a, Input b, Output out, const MatMulGeometry& geometry);

// The same but for int32, followed by a bias and an activation. Only PReLU reads `slopes`.
Status _FusedMatMul(Input a, Input b, OptionalInput bias, OptionalInput slopes, Output out,
                    const MatMulGeometry& geometry, const FusionAttributes& fusion);

}  // namespace kernels::api
