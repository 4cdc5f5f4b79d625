// Batched matrix products.
#pragma once

#include <cstddef>

#include "cc/base/dtype.h"
#include "cc/base/loop_nest.h"
#include "cc/ops/candidates.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/operator.h"
#include "cc/runtime/weight_cache.h"

namespace kernels::ops {

// `a` of [rows, depth] times `b` of [depth, columns]. Any of them may be empty.
struct MatMul {
  DType dtype = DType::kFloat32;
  size_t rows;
  size_t depth;
  size_t columns;
  bool transpose_a = false;
  bool transpose_b = false;
  // Which matrix of `a` and of `b` each one of the output comes from.
  LoopNest<2> batches;
  size_t a_matrices = 1;
  size_t b_matrices = 1;
};

// The inputs are a, b and the fusion's operands, and `weights` is what is known of b. int32 takes
// no fusion.
OperatorPtr PrepareMatMul(const MatMul& given, Weights weights, const Fusion& fusion);

// Of floats, none of which is empty.
Cycles CostOfMatMul(const MatMul& matmul);

}  // namespace kernels::ops
