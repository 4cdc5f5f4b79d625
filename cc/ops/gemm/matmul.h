// Batched matrix products.
#pragma once

#include <cstddef>

#include "cc/base/dtype.h"
#include "cc/base/loop_nest.h"
#include "cc/base/status.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/gemm/weights.h"

namespace kernels::ops {

// [rows, depth] times [depth, columns]. The output is not empty. int32 is passed as if float32.
struct MatMulProblem {
  DType dtype = DType::kFloat32;
  const float* a;
  Weights b;
  float* out;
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

// Leaves `epilogue.Finish` to the caller.
Status MatMul(const MatMulProblem& problem, const Epilogue& epilogue);

}  // namespace kernels::ops
