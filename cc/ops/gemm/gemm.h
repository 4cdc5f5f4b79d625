// A whole GEMM: cut into blocks that stay in cache, spread over the threads, with its epilogue.
#pragma once

#include <cstddef>

#include "cc/base/function_ref.h"
#include "cc/base/status.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/gemm/blocking.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/gemm/packed_operand.h"
#include "cc/ops/gemm/weight_formats.h"
#include "cc/ops/operator.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops::gemm {

// `batches` products of [rows, segments * length] and [segments * length, columns]. None is empty.
struct Problem {
  size_t batches = 1;
  size_t rows;
  size_t segments = 1;
  size_t length;
  size_t columns;
  // Whether the results lie side by side, as a convolution's groups do, or one below another.
  bool side_by_side = false;
  // Whether the left operand's rows can be had in parts. They then have a single segment.
  bool splits_rows = false;
  // Whether locating those rows may copy them.
  bool copies_rows = false;
  // The first matrix of the right operand, how many there are, and how far apart.
  MatrixView right;
  size_t right_matrices = 1;
  size_t right_stride = 0;
  // Null for that of the weights' dtype.
  const WeightFormat* format = nullptr;
};

// Asks for the pointers of an IndirectMatrix.
struct RowRequest {
  Interval rows;
  // The part of each row that is wanted: all of it, unless the problem `splits_rows`.
  Interval steps;
  const float** pointers;
  size_t stride;
  // Has room for all that is wanted, if the problem `copies_rows`.
  float* copies;
};

// The part of an operator that multiplies. The right operand is that operator's second input.
class Gemm {
 public:
  // Constant weights are packed here, if there is room. Others are packed a block at a time, as the
  // run comes to them.
  void Prepare(const Problem& problem, Weights weights, ScratchLayout& scratch);

  bool ReadsWeights() const { return packed_.panels() == nullptr && packed_.sparse() == nullptr; }

  struct Operands {
    FunctionRef<void(size_t batch, const RowRequest&)> locate_rows;
    FunctionRef<size_t(size_t batch)> right_matrix_of;
    // One for each row, or null for all. The results of the other rows are left as they are.
    const bool* chosen_rows = nullptr;
  };

  // Leaves `epilogue.Finish()` to the caller.
  void Run(const Arguments& arguments, const Operands& operands,
           const Epilogue::Bound& epilogue) const;

 private:
  class Task;

  size_t depth() const { return problem_.segments * problem_.length; }

  void LayOutScratch(ScratchLayout& scratch);

  Problem problem_;
  OperandLayout layout_;
  size_t block_depth_;
  // True where the right operand, as it lies, is a packed matrix with no panels.
  bool reads_in_place_;
  PackedOperand packed_;
  Blocking blocking_;
  bool takes_single_row_;
  bool skips_zeros_;

  size_t pointer_stride_;
  ScratchArray<const float*> pointers_;
  ScratchArray<float> copies_;
  // For a block that is packed during the run, a compressed tile, or the sparse micro-kernels.
  ScratchArray<float> workspace_;
  // For a block of a format that is widened.
  ScratchArray<float> widened_;
};

}  // namespace kernels::ops::gemm
