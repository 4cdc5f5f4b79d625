#include "cc/ops/gemm/matmul.h"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "cc/ops/gemm/gemm.h"
#include "cc/ops/gemm/strided.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using gemm::Interval;
using gemm::PieceAt;

enum : uint8_t { kA, kB };

// Which matrices of `a` and of `b` a matrix of the output comes from.
LoopNest<2>::Offsets MatricesOf(const MatMul& matmul, size_t batch) {
  const LoopNest<2>& batches = matmul.batches;
  LoopNest<2>::Offsets matrices{};
  for (int32_t i = 0; batch > 0; batch /= batches.axis(i++).extent) {
    const auto& [extent, strides] = batches.axis(i);
    for (const size_t operand : {kA, kB}) matrices[operand] += batch % extent * strides[operand];
  }
  return matrices;
}

// Puts a product in its simplest form.
MatMul Simplified(MatMul matmul) {
  // A vector is its own transpose.
  if (matmul.rows == 1 || matmul.depth == 1) matmul.transpose_a = false;
  if (matmul.columns == 1 || matmul.depth == 1) matmul.transpose_b = false;
  // Matrices that all meet the same `b` are one tall matrix.
  if (matmul.b_matrices == 1 && matmul.a_matrices == matmul.batches.count() &&
      !matmul.transpose_a) {
    matmul.rows *= std::exchange(matmul.a_matrices, 1);
    matmul.batches = {};
  }
  return matmul;
}

class PackedMatMul final : public Operator {
 public:
  Status Prepare(const MatMul& matmul, Weights weights, const Fusion& fusion) {
    COUNT_PATH("matmul/gemm");
    matmul_ = matmul;
    gemm_.Prepare({.batches = matmul.batches.count(),
                   .rows = matmul.rows,
                   .length = matmul.depth,
                   .columns = matmul.columns,
                   .splits_rows = true,
                   .copies_rows = matmul.transpose_a,
                   .right = matmul.transpose_b ? gemm::MatrixView{1, matmul.depth}
                                               : gemm::MatrixView{matmul.columns, 1},
                   .right_matrices = matmul.b_matrices,
                   .right_stride = matmul.depth * matmul.columns},
                  weights, scratch());
    epilogue_.Prepare(fusion, matmul.columns, 1, /*takes_addend=*/true, scratch());
    return Status::kOk;
  }

  bool ReadsWeights() const override { return gemm_.ReadsWeights(); }

  void Run(const Arguments& arguments) const override {
    const auto locate_rows = [&](size_t batch, const gemm::RowRequest& request) {
      const auto& [rows, steps, pointers, stride, copies] = request;
      const float* a =
          arguments.input(kA) + MatricesOf(matmul_, batch)[kA] * matmul_.rows * matmul_.depth;
      if (matmul_.transpose_a) {
        gemm::Transpose(a + steps.first * matmul_.rows + rows.first, matmul_.rows, steps.count,
                        rows.count, copies, steps.count);
        gemm::PointAt(copies, steps.count, rows.count, pointers);
      } else {
        gemm::PointAt(a + rows.first * matmul_.depth + steps.first, matmul_.depth, rows.count,
                      pointers);
      }
    };
    const auto matrix_of = [&](size_t batch) -> size_t { return MatricesOf(matmul_, batch)[kB]; };
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    gemm_.Run(arguments, {locate_rows, matrix_of}, epilogue);
    epilogue.Finish();
  }

 private:
  MatMul matmul_;
  gemm::Gemm gemm_;
  Epilogue epilogue_;
};

// A row or two use each value of `b` too few times to repay packing it.
class FewRowsMatMul final : public Operator {
 public:
  Status Prepare(const MatMul& matmul, const Fusion& fusion) {
    COUNT_PATH("matmul/few rows");
    // The sums of a block stay in the first-level cache. Blocks are otherwise as wide as can be,
    // since narrow ones defeat prefetching.
    constexpr size_t kMaxBlockColumns = 2048;
    constexpr size_t kUnit = 32;
    matmul_ = matmul;
    const Cost unit_cost = SaturatingProduct(matmul.depth + 1, kUnit) / 3;
    const size_t units = DivideRoundingUp(matmul.columns, kUnit);
    const size_t block_units = std::min(
        kMaxBlockColumns / kUnit, DivideRoundingUp<size_t>(units, ThreadsFor(units, unit_cost)));
    block_columns_ = block_units * kUnit;
    blocks_ = DivideRoundingUp(units, block_units);
    block_cost_ = unit_cost * block_units;
    epilogue_.Prepare(fusion, matmul.columns, 1, /*takes_addend=*/true, scratch());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    const size_t rows = matmul_.rows;
    const size_t depth = matmul_.depth;
    const size_t columns = matmul_.columns;
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const auto multiply = [&](size_t batch, Interval block) {
      const auto matrices = MatricesOf(matmul_, batch);
      const gemm::Destination out =
          gemm::DestinationOf(arguments, columns, epilogue).At(batch * rows, block.first);
      for (size_t row = 0; row < rows; ++row) simd::Fill(out.data + row * columns, block.count, 0);
      gemm::MultiplyFewRows(
          {.left = {arguments.input(kA) + matrices[kA] * rows * depth, depth},
           .right = {arguments.input(kB) + matrices[kB] * depth * columns + block.first, columns},
           .out = {out.data, columns},
           .rows = rows,
           .depth = depth,
           .columns = block.count,
           .accumulates = true});
      gemm::StoreSums(out.data, rows, block.count, out);
      epilogue.FinishBlock(batch * rows, rows, block.first, block.count);
    };
    ParallelFor(
        matmul_.batches.count() * blocks_, block_cost_, [&](size_t begin, size_t end, size_t) {
          for (size_t i = begin; i < end; ++i) {
            multiply(i / blocks_, PieceAt(i % blocks_ * block_columns_, block_columns_, columns));
          }
        });
    epilogue.Finish();
  }

 private:
  MatMul matmul_;
  size_t block_columns_;
  size_t blocks_;
  Cost block_cost_;
  Epilogue epilogue_;
};

// For matrices so small that setting a GEMM up would take longer than their arithmetic, and for
// int32. The items of its loop are bands of rows: whole matrices, unless those are large.
template <typename T>
class StridedMatMul final : public Operator {
 public:
  Status Prepare(const MatMul& matmul, const Fusion& fusion) {
    COUNT_PATH("matmul/strided");
    constexpr size_t kBandRows = 64;
    constexpr size_t kCachedValues = 4 << 10;
    matmul_ = matmul;
    band_rows_ = std::min(matmul.rows, kBandRows);
    bands_ = DivideRoundingUp(matmul.rows, band_rows_);
    band_cost_ =
        static_cast<Cost>(gemm::CostOfStridedProduct(band_rows_, matmul.depth, matmul.columns));
    const int64_t values =
        SaturatingProduct(matmul.rows + matmul.depth, matmul.depth + matmul.columns);
    matrices_at_once_ = std::max<int64_t>(kCachedValues / values, 1);
    epilogue_.Prepare(fusion, matmul.columns, 1, /*takes_addend=*/true, scratch());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const size_t inner_batches = matmul_.batches.axis(0).extent;
    ParallelFor(
        matmul_.batches.count() * bands_, band_cost_, [&](size_t begin, size_t end, size_t) {
          while (begin < end) {
            const size_t batch = begin / bands_;
            const size_t count = bands_ > 1 ? 1
                                            : std::min({matrices_at_once_, end - begin,
                                                        inner_batches - batch % inner_batches});
            Multiply(arguments, epilogue, {batch, count},
                     PieceAt(begin % bands_ * band_rows_, band_rows_, matmul_.rows));
            begin += count;
          }
        });
    epilogue.Finish();
  }

 private:
  void Multiply(const Arguments& arguments, const Epilogue::Bound& epilogue, Interval batches,
                Interval band) const {
    const size_t rows = matmul_.rows;
    const size_t depth = matmul_.depth;
    const size_t columns = matmul_.columns;
    const auto matrices = MatricesOf(matmul_, batches.first);
    const auto operand = [&](size_t which, size_t height, size_t width, bool transposed) {
      const auto size = static_cast<ptrdiff_t>(height * width);
      return gemm::StridedMatrices<const T>{arguments.input<T>(which) + matrices[which] * size,
                                            transposed ? 1 : width, transposed ? height : 1,
                                            matmul_.batches.axis(0).strides[which] * size};
    };
    auto left = operand(kA, rows, depth, matmul_.transpose_a);
    left.data += band.first * left.row_stride;
    const size_t first_row = batches.first * rows + band.first;
    T* out = arguments.output<T>() + first_row * columns;
    gemm::MultiplyStrided<T>({left,
                              operand(kB, depth, columns, matmul_.transpose_b),
                              {out, columns, 1, static_cast<ptrdiff_t>(rows * columns)},
                              band.count,
                              depth,
                              columns,
                              batches.count});
    if constexpr (std::is_same_v<T, float>) {
      gemm::StoreSums(out, batches.count * band.count, columns,
                      gemm::DestinationOf(arguments, columns, epilogue).At(first_row, 0));
      epilogue.FinishBlock(first_row, batches.count * band.count, 0, columns);
    }
  }

  MatMul matmul_;
  size_t band_rows_;
  size_t bands_;
  size_t matrices_at_once_;
  Cost band_cost_;
  Epilogue epilogue_;
};

Cycles CostOfFewRows(const MatMul& matmul) {
  constexpr Cycles kSetUp = 100;
  if (matmul.rows > 2 || matmul.columns < 2 * gemm::kPanelWidth || matmul.transpose_a ||
      matmul.transpose_b) {
    return kUnfit;
  }
  return matmul.batches.count() *
         (kSetUp + matmul.rows * (matmul.depth + 4.0) * matmul.columns / 8);
}

Cycles CostOfStrided(const MatMul& matmul) {
  // The first matrix also pays for a call for each tile, which takes as long as two empty ones.
  const auto cost = [&](size_t depth) {
    return gemm::CostOfStridedProduct(matmul.rows, depth, matmul.columns);
  };
  return matmul.batches.count() * cost(matmul.depth) + 2 * cost(0);
}

Cycles CostOfGemm(const MatMul& matmul) {
  constexpr Cycles kSetUp = 200;
  return matmul.batches.count() *
         (kSetUp + matmul.rows * gemm::CostOfRow(matmul.depth, matmul.columns));
}

template <typename Class>
OperatorPtr PrepareInPlace(const MatMul& matmul, Weights /*weights*/, const Fusion& fusion) {
  return Prepare<Class>(matmul, fusion);
}

OperatorPtr PrepareGemm(const MatMul& matmul, Weights weights, const Fusion& fusion) {
  // A batch of matrices is hardly ever a model's weights, so a packed copy would be used once.
  if (matmul.b_matrices > 1) weights = {.dtype = weights.dtype};
  return Prepare<PackedMatMul>(matmul, weights, fusion);
}

constexpr auto kCandidates = std::to_array<Candidate<MatMul, decltype(PrepareGemm)>>({
    {Path::kFewRows, CostOfFewRows, PrepareInPlace<FewRowsMatMul>},
    {Path::kStridedMatMul, CostOfStrided, PrepareInPlace<StridedMatMul<float>>},
    {Path::kGemm, CostOfGemm, PrepareGemm},
});

}  // namespace

OperatorPtr PrepareMatMul(const MatMul& given, Weights weights, const Fusion& fusion) {
  if (given.batches.count() == 0 || given.rows == 0 || given.columns == 0) {
    return MakeOperator([](const Arguments&) {});
  }
  const MatMul matmul = Simplified(given);
  if (matmul.dtype == DType::kInt32) return Prepare<StridedMatMul<int32_t>>(matmul, fusion);
  if (matmul.depth == 0) return Prepare<StridedMatMul<float>>(matmul, fusion);
  // The other paths read `b` in place as float32, which a packed form is meant to replace.
  if (weights.handed_over || weights.dtype != DType::kFloat32) {
    return PrepareGemm(matmul, weights, fusion);
  }
  return Cheapest(kCandidates, matmul)->prepare(matmul, weights, fusion);
}

Cycles CostOfMatMul(const MatMul& matmul) { return Cheapest(kCandidates, Simplified(matmul)).cost; }

}  // namespace kernels::ops
