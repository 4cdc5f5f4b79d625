#include "cc/ops/gemm/matmul.h"

#include <algorithm>

#include "cc/ops/gemm/product.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using Floats = simd::Vec<float>;

// With fewer rows than this, a transposed `b` is read as it stands rather than packed.
constexpr size_t kRowsWorthPacking = 4;

// The columns of a vector-matrix product whose sums stay in the first-level cache.
constexpr size_t kVectorBlockColumns = 2048;

enum : uint8_t { kA, kB };

size_t MatrixOf(const MatMulProblem& problem, size_t batch, size_t operand) {
  size_t index = 0;
  if (batch == 0) return index;
  problem.batches.ForEach(batch, batch + 1, [&](const auto& at) { index = at[operand]; });
  return index;
}

// Adds `kRows` rows of `b`, each times its value of `a`, to `sums`.
template <int32_t kRows>
MICRO_KERNEL void AddScaledRows(const float* a, const float* b, size_t row_stride, size_t columns,
                                float* sums) {
  std::array<Floats, kRows> scales;
  simd::Unroll<kRows>([&](auto k) INLINE_LAMBDA { scales[k] = a[k]; });
  simd::ForEachVector(columns, [&](size_t i, size_t lanes) INLINE_LAMBDA {
    Floats sum = simd::LoadFirst(sums + i, lanes);
    simd::Unroll<kRows>([&](auto k) INLINE_LAMBDA {
      sum = simd::MulAdd(scales[k], simd::LoadFirst(b + k * row_stride + i, lanes), sum);
    });
    simd::StoreFirst(sums + i, sum, lanes);
  });
}

// One row uses each weight once, so it reads `b` in order and packs nothing.
void VectorTimesMatrix(const MatMulProblem& problem, const Epilogue& epilogue) {
  constexpr int32_t kRowsAtOnce = 4;
  const size_t depth = problem.depth;
  const size_t columns = problem.columns;
  const auto multiply = [&](size_t batch, size_t column, size_t count) {
    const float* a = problem.a + MatrixOf(problem, batch, kA) * depth;
    const float* b = problem.b.data + MatrixOf(problem, batch, kB) * depth * columns + column;
    float* sums = problem.out + batch * columns + column;
    simd::Copy(epilogue.bias() + column, count, sums);
    size_t k = 0;
    for (; k + kRowsAtOnce <= depth; k += kRowsAtOnce) {
      AddScaledRows<kRowsAtOnce>(a + k, b + k * columns, columns, count, sums);
    }
    for (; k < depth; ++k) AddScaledRows<1>(a + k, b + k * columns, columns, count, sums);
    const auto clamp = [&](Floats x) { return simd::Clamp(x, epilogue.low(), epilogue.high()); };
    simd::Transform(count, sums, clamp, sums);
    epilogue.Activate(sums, 1, columns, column, count);
  };
  // Blocks are wide, since narrow ones defeat prefetching, and share no cache line.
  const size_t block = std::min(
      kVectorBlockColumns, RoundUp<size_t>(DivideRoundingUp<size_t>(columns, ThreadCount()), 64));
  const size_t blocks = DivideRoundingUp(columns, block);
  const Cost block_cost = SaturatingProduct(depth + 1, std::min(block, columns)) / 2;
  ParallelFor(problem.batches.count() * blocks, block_cost, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i) {
      const size_t column = i % blocks * block;
      multiply(i / blocks, column, std::min(block, columns - column));
    }
  });
}

}  // namespace

Status MatMul(const MatMulProblem& problem, const Epilogue& epilogue) {
  const size_t depth = problem.depth;
  const size_t columns = problem.columns;
  size_t rows = problem.rows;
  size_t batches = problem.batches.count();
  const bool transpose_a = problem.transpose_a && rows > 1;
  // Matrices that all meet the same `b` are one tall matrix.
  if (problem.b_matrices == 1 && problem.a_matrices == batches && !transpose_a)
    rows *= std::exchange(batches, 1);

  if (rows == 1 && !problem.transpose_b && columns >= gemm::kPanelWidth &&
      problem.dtype == DType::kFloat32) {
    VectorTimesMatrix(problem, epilogue);
    return Status::kOk;
  }

  PackedWeights packed;
  gemm::PackedMatrix right{problem.b.data, depth, columns, 0};
  if (!problem.transpose_b || rows >= kRowsWorthPacking) {
    // A batch of matrices is hardly ever a model's weights.
    const Weights b = problem.b_matrices == 1 ? problem.b : Weights{problem.b.data};
    RETURN_IF_ERROR(packed.Acquire(b, depth, columns, problem.transpose_b, problem.b_matrices));
    right = packed.first();
  }

  const auto locate_rows = [&](size_t batch, const gemm::RowRequest& request) {
    const float* a = problem.a + MatrixOf(problem, batch, kA) * rows * depth;
    if (transpose_a) {
      gemm::Transpose(a + request.first, rows, depth, request.count, request.scratch, depth);
    }
    const float* first = transpose_a ? request.scratch : a + request.first * depth;
    gemm::PointAtRows(first, depth, request.count, request.starts);
  };
  const auto right_offset = [&](size_t batch) {
    return MatrixOf(problem, batch, kB) * depth * columns;
  };
  return gemm::Multiply({.dtype = problem.dtype,
                         .batches = batches,
                         .rows = rows,
                         .copies_rows = transpose_a,
                         .locate_rows = locate_rows,
                         .right = right,
                         .right_offset = right_offset,
                         .out = problem.out},
                        epilogue);
}

}  // namespace kernels::ops
