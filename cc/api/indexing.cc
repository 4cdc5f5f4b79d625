#include "cc/api/indexing.h"

#include "cc/api/support/element.h"
#include "cc/api/support/execute.h"

namespace kernels::api {
namespace {

Status RequireReal(const TensorArgument& tensor) {
  return tensor.RequireDType({DType::kFloat32, DType::kInt32, DType::kBool});
}

// Checks what the scatters share.
Status RequireScatter(Input indices, Input updates, Output out, Shape shape, Size count,
                      Size width) {
  const int32_t rank = shape.rank();
  REQUIRE_TENSOR(indices, DType::kInt32, count, rank);
  REQUIRE_TENSOR(out, updates.dtype(), shape, width);
  return Status::kOk;
}

int32_t CountOf(const TensorArgument& tensor) { return static_cast<int32_t>(tensor.count()); }

// `scatter` lacks only its operands.
Status ScatterOver(const graph::Step& scatter, Input x, Input indices, Input updates, Output out,
                   Size count, Size width) {
  const Shape shape(scatter.list);
  REQUIRE_TENSOR(x, x.dtype(), shape, width);
  REQUIRE_TENSOR(updates, x.dtype(), count, width);
  RETURN_IF_ERROR(RequireScatter(indices, updates, out, shape, count, width));
  if (out.count() == 0) return Status::kOk;
  const int32_t rows = CountOf(out) / width;
  return Execute(
      scatter, {x.As({rows, width}), indices.As({count, shape.rank()}), updates.As({count, width})},
      {out.As({rows, width})});
}

}  // namespace

Status GatherV2(Input x, Input indices, Output out, Size batch, Size outer, Size rows, Size picks,
                Size width) {
  REQUIRE_TENSOR(x, x.dtype(), batch, outer, rows, width);
  REQUIRE_TENSOR(indices, DType::kInt32, batch, picks);
  REQUIRE_TENSOR(out, x.dtype(), batch, outer, picks, width);
  return Execute(op::kGather(), {x.As({batch, outer, rows, width}), indices.As({batch, picks})},
                 {out.As({batch, outer, picks, width})});
}

Status GatherNd(Input x, Input indices, Output out, Shape shape, Size count, Size width) {
  const int32_t rank = shape.rank();
  REQUIRE_TENSOR(x, x.dtype(), shape, width);
  REQUIRE_TENSOR(indices, DType::kInt32, count, rank);
  REQUIRE_TENSOR(out, x.dtype(), count, width);
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kGatherSlices(shape),
                 {x.As({CountOf(x) / width, width}), indices.As({count, rank})},
                 {out.As({count, width})});
}

Status ScatterNd(Input indices, Input updates, Output out, Shape shape, Size count, Size width) {
  RETURN_IF_ERROR(RequireReal(updates));
  REQUIRE_TENSOR(updates, updates.dtype(), count, width);
  RETURN_IF_ERROR(RequireScatter(indices, updates, out, shape, count, width));
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kSumSlices(shape),
                 {indices.As({count, shape.rank()}), updates.As({count, width})},
                 {out.As({CountOf(out) / width, width})});
}

Status TensorScatterUpdate(Input x, Input indices, Input updates, Output out, Shape shape,
                           Size count, Size width) {
  return ScatterOver(op::kUpdateSlices(shape), x, indices, updates, out, count, width);
}

Status TensorScatterReduce(Input x, Input indices, Input updates, Output out, Shape shape,
                           Size count, Size width, ScatterReduction reduction) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  return ScatterOver(op::kReduceSlices(reduction, shape), x, indices, updates, out, count, width);
}

Status SparseToDense(Input indices, Input values, Input default_value, Output out, Shape shape,
                     Size count) {
  if (values.count() != 1) REQUIRE_TENSOR(values, values.dtype(), count);
  REQUIRE_TENSOR(default_value, values.dtype(), 1);
  RETURN_IF_ERROR(RequireScatter(indices, values, out, shape, count, 1));
  if (out.count() == 0) return Status::kOk;
  return Execute(
      op::kSparseToDense(shape),
      {indices.As({count, shape.rank()}), values.As({CountOf(values)}), default_value.As({1})},
      {out.As(shape)});
}

Status UnsortedSegmentSum(Input x, Input segment_ids, Output out, Size num_segments, Size width) {
  RETURN_IF_ERROR(RequireReal(x));
  RETURN_IF_ERROR(segment_ids.RequireDType(DType::kInt32));
  RETURN_IF_ERROR(x.Require(x.dtype(), "segment_ids, width", {segment_ids.count(), width}));
  REQUIRE_TENSOR(out, x.dtype(), num_segments, width);
  if (out.count() == 0) return Status::kOk;
  const int32_t rows = CountOf(segment_ids);
  return Execute(op::kSegmentSum(), {x.As({rows, width}), segment_ids.As({rows})},
                 {out.As({num_segments, width})});
}

Status OneHot(Input indices, Output out, Size depth, Real on_value, Real off_value) {
  RETURN_IF_ERROR(indices.RequireDType(DType::kInt32));
  RETURN_IF_ERROR(RequireReal(out));
  const int32_t rows = CountOf(indices);
  RETURN_IF_ERROR(out.Require(out.dtype(), "indices, depth", {rows, depth}));
  op::OneHot marks{};
  RETURN_IF_ERROR(ToElement("on_value", on_value, out.dtype(), marks.on));
  RETURN_IF_ERROR(ToElement("off_value", off_value, out.dtype(), marks.off));
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kOneHot(marks), {indices.As({rows})}, {out.As({rows, depth})});
}

Status Diag(Input x, Output out) {
  const int32_t count = CountOf(x);
  RETURN_IF_ERROR(out.Require(x.dtype(), "x, x", {count, count}));
  if (count == 0) return Status::kOk;
  return Execute(op::kDiag(), {x.As({count})}, {out.As({count, count})});
}

Status DenseBincount(Input x, Input weights, Output out, Size rows, Size columns, Size size,
                     Flag binary_output) {
  REQUIRE_TENSOR(x, DType::kInt32, rows, columns);
  RETURN_IF_ERROR(RequireReal(weights));
  const bool weighted = weights.count() > 0;
  if (weighted) REQUIRE_TENSOR(weights, weights.dtype(), rows, columns);
  REQUIRE_TENSOR(out, weights.dtype(), rows, size);
  return Execute(op::kBincount(binary_output),
                 {x.As({rows, columns}), weighted ? weights.As({rows, columns}) : graph::Operand{}},
                 {out.As({rows, size})});
}

}  // namespace kernels::api
