#include "cc/graph/catalogue/catalogue.h"
#include "cc/ops/indexing/coordinates.h"
#include "cc/ops/indexing/gather.h"
#include "cc/ops/indexing/placement.h"
#include "cc/ops/indexing/scatter.h"
#include "cc/ops/indexing/slices.h"

namespace kernels::graph::op {
namespace {

Status CheckRows(const Step& step, const int32_t* indices) {
  const int32_t rows = step.input().shape[2];
  const int32_t bad = ops::FindOutOfRange({indices, step.input(1).count()}, rows);
  REQUIRE(bad < 0, "the index value {} is not in [0, {}], at indices_id[{}]", indices[bad],
          rows - 1, bad);
  return Status::kOk;
}

// Each row of coordinates is for the first axes of the step's list.
Status CheckCoordinates(const Step& step, const int32_t* indices) {
  const Shape rows = step.input(step.op->indices).shape;
  const Shape shape(step.list.first(rows[1]));
  const int32_t bad = ops::FindRowOutside(indices, rows[0], shape);
  REQUIRE(bad < 0, "Invalid indices: {} does not index into {}",
          Ints(indices + bad * shape.size(), shape.size()), shape);
  return Status::kOk;
}

Status CheckBins(const Step& step, const int32_t* values) {
  const int32_t lowest = ops::LowestOrZero({values, step.input().count()});
  REQUIRE(lowest == 0, "Input x must be non-negative! x_id holds {}", lowest);
  return Status::kOk;
}

ops::OperatorPtr PrepareGather(const Step& step, const Weights& /*none*/) {
  const Shape x = step.input().shape;
  return ops::PrepareGather(step.input().dtype, {x[0], x[1], x[2], step.input(1).shape[1], x[3]});
}

ops::IndexedSlices SlicesOf(const Step& step) {
  const Operand& out = step.output();
  return {out.dtype, Shape(step.list), static_cast<size_t>(step.input(step.op->indices).shape[0]),
          static_cast<size_t>(out.shape.back())};
}

template <ops::OperatorPtr (*kPrepare)(const ops::IndexedSlices&)>
ops::OperatorPtr PrepareSlices(const Step& step, const Weights& /*none*/) {
  return kPrepare(SlicesOf(step));
}

ops::OperatorPtr PrepareReduceSlices(const Step& step, const Weights& /*none*/) {
  return ops::PrepareReduceSlices(SlicesOf(step), kReduceSlices.Of(step));
}

ops::OperatorPtr PrepareSparseToDense(const Step& step, const Weights& /*none*/) {
  return ops::PrepareSparseToDense(
      {step.output().dtype, Shape(step.list), static_cast<size_t>(step.input().shape[0]), 1},
      step.input(1).count() == 1);
}

ops::OperatorPtr PrepareBincount(const Step& step, const Weights& /*none*/) {
  const Shape x = step.input().shape;
  return ops::PrepareBincount(step.output().dtype,
                              {x[0], x[1], step.output().shape[1], kBincount.Of(step)});
}

ops::OperatorPtr PrepareReshapeCoordinates(const Step& step, const Weights& /*none*/) {
  const Shape rows = step.input().shape;
  return ops::PrepareReshapeCoordinates(rows[0], step.list, rows[1]);
}

}  // namespace

constexpr Op kGather{"Gather", PrepareGather, CheckRows, 1};

constexpr Op kGatherSlices{"GatherSlices", PrepareSlices<ops::PrepareGatherSlices>,
                           CheckCoordinates, 1};

constexpr Op kSumSlices{"SumSlices", PrepareSlices<ops::PrepareSumSlices>, CheckCoordinates, 0};

constexpr Op kUpdateSlices{"UpdateSlices", PrepareSlices<ops::PrepareUpdateSlices>,
                           CheckCoordinates, 1};

constexpr OpWith<ScatterReduction> kReduceSlices{
    {"ReduceSlices", PrepareReduceSlices, CheckCoordinates, 1}};

constexpr Op kSparseToDense{"SparseToDense", PrepareSparseToDense, CheckCoordinates, 0};

constexpr OpWith<bool> kBincount{{"Bincount", PrepareBincount, CheckBins, 0}};

constexpr Op kReshapeCoordinates{"ReshapeCoordinates", PrepareReshapeCoordinates, CheckCoordinates,
                                 0};

constexpr Op kSegmentSum{"SegmentSum", [](const Step& step, auto&) {
                           const Operand& out = step.output();
                           return ops::PrepareSegmentSum(out.dtype, step.input(1).count(),
                                                         out.shape[1], out.shape[0]);
                         }};

constexpr OpWith<OneHot> kOneHot{{"OneHot", [](const Step& step, auto&) {
                                    const auto [on, off] = kOneHot.Of(step);
                                    const Operand& out = step.output();
                                    return ops::PrepareOneHot(out.dtype, out.shape[0], out.shape[1],
                                                              &on, &off);
                                  }}};

constexpr Op kDiag{"Diag", [](const Step& step, auto&) {
                     return ops::PrepareDiag(step.output().dtype, step.output().shape[0]);
                   }};

}  // namespace kernels::graph::op
