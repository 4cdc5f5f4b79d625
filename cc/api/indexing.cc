#include "cc/api/indexing.h"

#include <algorithm>

#include "cc/api/support/element.h"
#include "cc/api/support/execute.h"
#include "cc/api/support/indices.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/indexing/gather.h"
#include "cc/ops/indexing/placement.h"
#include "cc/ops/indexing/scatter.h"

namespace kernels::api {
namespace {

Status RequireReal(const TensorArgument& tensor) {
  return tensor.RequireDType({DType::kFloat32, DType::kInt32, DType::kBool});
}

// Checks the rows of coordinates, and turns each into a row-major position in `shape`.
class Positions {
 public:
  Status Find(Input indices, Shape shape, Size count) {
    RETURN_IF_ERROR(RequireCoordinates(indices, count, shape));
    list_ = IntsOf(indices);
    if (shape.rank() == 1) return Status::kOk;
    RETURN_IF_ERROR(storage_.Allocate(count));
    ops::FlattenCoordinates(list_.data(), count, shape, storage_.data());
    list_ = Ints(storage_.data(), count);
    return Status::kOk;
  }

  Ints list() const { return list_; }

 private:
  Buffer<int32_t> storage_;
  Ints list_;
};

// Checks what the scatters share, and calls `write` unless `out` is empty.
Status ScatterSlices(Input indices, Input updates, Output out, Shape shape, Size count, Size width,
                     FunctionRef<void(ops::Scatter)> write) {
  const int32_t rank = shape.rank();
  REQUIRE_TENSOR(indices, DType::kInt32, count, rank);
  REQUIRE_TENSOR(out, updates.dtype(), shape, width);
  if (out.count() == 0) return Status::kOk;
  Positions positions;
  RETURN_IF_ERROR(positions.Find(indices, shape, count));
  write({out.dtype(), updates.data<void>(), positions.list(), static_cast<size_t>(width),
         out.data<void>(), out.count() / width});
  return Status::kOk;
}

}  // namespace

Status GatherV2(Input x, Input indices, Output out, Size batch, Size outer, Size rows, Size picks,
                Size width) {
  REQUIRE_TENSOR(x, x.dtype(), batch, outer, rows, width);
  REQUIRE_TENSOR(indices, DType::kInt32, batch, picks);
  REQUIRE_TENSOR(out, x.dtype(), batch, outer, picks, width);
  const int32_t bad = FindOutOfRange(IntsOf(indices), rows);
  REQUIRE(bad < 0, "the index value {} is not in [0, {}], at {}[{}]", IntsOf(indices)[bad],
          rows - 1, indices.name(), bad);
  if (out.count() == 0) return Status::kOk;
  ops::Gather(x.dtype(), x.data<void>(), indices.data<int32_t>(),
              {batch, outer, rows, picks, width}, out.data<void>());
  return Status::kOk;
}

Status GatherNd(Input x, Input indices, Output out, Shape shape, Size count, Size width) {
  const int32_t rank = shape.rank();
  REQUIRE_TENSOR(x, x.dtype(), shape, width);
  REQUIRE_TENSOR(indices, DType::kInt32, count, rank);
  REQUIRE_TENSOR(out, x.dtype(), count, width);
  if (out.count() == 0) return Status::kOk;
  Positions positions;
  RETURN_IF_ERROR(positions.Find(indices, shape, count));
  const auto rows = static_cast<int32_t>(shape.count());
  ops::Gather(x.dtype(), x.data<void>(), positions.list().data(), {1, 1, rows, count, width},
              out.data<void>());
  return Status::kOk;
}

Status ScatterNd(Input indices, Input updates, Output out, Shape shape, Size count, Size width) {
  RETURN_IF_ERROR(RequireReal(updates));
  REQUIRE_TENSOR(updates, updates.dtype(), count, width);
  return ScatterSlices(indices, updates, out, shape, count, width,
                       [](const ops::Scatter& scatter) { ops::SumRows(scatter); });
}

Status TensorScatterUpdate(Input x, Input indices, Input updates, Output out, Shape shape,
                           Size count, Size width) {
  REQUIRE_TENSOR(x, x.dtype(), shape, width);
  REQUIRE_TENSOR(updates, x.dtype(), count, width);
  return ScatterSlices(indices, updates, out, shape, count, width,
                       [&](const ops::Scatter& scatter) {
                         ops::Repeat(x.dtype(), x.data<void>(), x.count(), 1, scatter.out);
                         ops::WriteRows(scatter);
                       });
}

Status SparseToDense(Input indices, Input values, Input default_value, Output out, Shape shape,
                     Size count) {
  const bool one_for_all = values.count() == 1;
  if (!one_for_all) REQUIRE_TENSOR(values, values.dtype(), count);
  REQUIRE_TENSOR(default_value, values.dtype(), 1);
  return ScatterSlices(indices, values, out, shape, count, 1, [&](ops::Scatter scatter) {
    ops::Repeat(out.dtype(), default_value.data<void>(), 1, out.count(), scatter.out);
    scatter.one_source = one_for_all;
    ops::WriteRows(scatter);
  });
}

Status UnsortedSegmentSum(Input x, Input segment_ids, Output out, Size num_segments, Size width) {
  RETURN_IF_ERROR(RequireReal(x));
  RETURN_IF_ERROR(segment_ids.RequireDType(DType::kInt32));
  RETURN_IF_ERROR(x.Require(x.dtype(), "segment_ids, width", {segment_ids.count(), width}));
  REQUIRE_TENSOR(out, x.dtype(), num_segments, width);
  if (out.count() == 0) return Status::kOk;
  return ops::SumRowsAccurately({x.dtype(), x.data<void>(), IntsOf(segment_ids),
                                 static_cast<size_t>(width), out.data<void>(),
                                 static_cast<size_t>(num_segments)});
}

Status OneHot(Input indices, Output out, Size depth, Real on_value, Real off_value) {
  RETURN_IF_ERROR(indices.RequireDType(DType::kInt32));
  RETURN_IF_ERROR(RequireReal(out));
  RETURN_IF_ERROR(out.Require(out.dtype(), "indices, depth", {indices.count(), depth}));
  Element on{};
  Element off{};
  RETURN_IF_ERROR(ToElement("on_value", on_value, out.dtype(), on));
  RETURN_IF_ERROR(ToElement("off_value", off_value, out.dtype(), off));
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareOneHot(out.dtype(), indices.count(), depth, &on, &off), {indices},
                 {out});
}

Status Diag(Input x, Output out) {
  const auto count = static_cast<int32_t>(x.count());
  RETURN_IF_ERROR(out.Require(x.dtype(), "x, x", {count, count}));
  if (count > 0) ops::Diag(x.dtype(), x.data<void>(), count, out.data<void>());
  return Status::kOk;
}

Status DenseBincount(Input x, Input weights, Output out, Size rows, Size columns, Size size,
                     Flag binary_output) {
  REQUIRE_TENSOR(x, DType::kInt32, rows, columns);
  RETURN_IF_ERROR(RequireReal(weights));
  const bool weighted = weights.count() > 0;
  if (weighted) REQUIRE_TENSOR(weights, weights.dtype(), rows, columns);
  REQUIRE_TENSOR(out, weights.dtype(), rows, size);
  int32_t lowest = 0;
  for (const int32_t value : IntsOf(x)) lowest = std::min(lowest, value);
  REQUIRE(lowest == 0, "Input x must be non-negative! {} holds {}", x.name(), lowest);
  if (out.count() == 0) return Status::kOk;
  ops::Bincount(out.dtype(), x.data<int32_t>(), weighted ? weights.data<void>() : nullptr,
                {rows, columns, size, binary_output}, out.data<void>());
  return Status::kOk;
}

}  // namespace kernels::api
