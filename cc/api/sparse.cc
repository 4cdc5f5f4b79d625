#include "cc/api/sparse.h"

#include <algorithm>
#include <span>

#include "cc/api/support/dimensions.h"
#include "cc/api/support/execute.h"
#include "cc/api/support/indices.h"
#include "cc/ops/indexing/scatter.h"
#include "cc/ops/indexing/sparse.h"

// tfjs-core's specs fix the wording of the messages about the values of tensors, so those have the
// argument's name in front.

namespace kernels::api {
namespace {

Status RequireSegments(Ints indices, Ints segment_ids, Size rows, int64_t segments) {
  REQUIRE(segment_ids.empty() || segments > 0, "segment_ids_id: segment ids must be >= 0");
  // The loop below is only needed to tell which fault comes first.
  const bool in_order = segment_ids.empty() || (segment_ids[0] >= 0 && IsSorted(segment_ids));
  for (size_t i = 0; !in_order && i < segment_ids.size(); ++i) {
    const int32_t id = segment_ids[i];
    const int32_t next = i + 1 < segment_ids.size() ? segment_ids[i + 1] : id;
    REQUIRE(id <= next, "segment_ids_id: segment ids are not increasing");
    if (id == next && i + 1 < segment_ids.size()) continue;
    REQUIRE(id >= 0 && id < segments,
            "segment_ids_id: Segment id {} out of range [0, {}), possibly because segmentIds input "
            "is not sorted.",
            id, segments);
  }
  const int32_t bad = ops::FindOutOfRange(indices, rows);
  REQUIRE(bad < 0, "Bad: indices[{}] == {} out of range [0, {})", bad, indices[bad], rows);
  return Status::kOk;
}

Status ReduceSegments(Input data, Input indices, Input segment_ids, ResizedOutput out, Size rows,
                      Size width, bool mean) {
  RETURN_IF_ERROR(data.RequireDType({DType::kFloat32, DType::kInt32}));
  REQUIRE_TENSOR(data, data.dtype(), rows, width);
  RETURN_IF_ERROR(indices.RequireDType(DType::kInt32));
  RETURN_IF_ERROR(segment_ids.Require(DType::kInt32, "indices", {indices.count()}));
  RETURN_IF_ERROR(out.RequireDType(data.dtype()));
  const Ints ids = IntsOf(segment_ids);
  const int64_t segments = ids.empty() ? 0 : int64_t{ids.back()} + 1;
  RETURN_IF_ERROR(RequireSegments(IntsOf(indices), ids, rows, segments));

  Buffer<std::byte> sums;
  RETURN_IF_ERROR(sums.Allocate(segments, width, SizeOf(data.dtype())));
  const ops::Scatter scatter{.dtype = data.dtype(),
                             .in = data.data<void>(),
                             .targets = ids,
                             .width = static_cast<size_t>(width),
                             .out = sums.data(),
                             .out_rows = static_cast<size_t>(segments)};
  ops::ReduceSegments(scatter, indices.data<int32_t>(), mean);
  out.Adopt(sums, scatter.out_rows * width);
  return Status::kOk;
}

Status CountEntriesOfRows(Ints coordinates, size_t rank, std::span<int32_t> counts) {
  const size_t entries = coordinates.size() / rank;
  REQUIRE(entries == 0 || !counts.empty(), "denseShape[0] = 0, but indices.shape[0] = {}", entries);
  std::ranges::fill(counts, 0);
  for (size_t i = 0; i < entries; ++i) {
    const int32_t row = coordinates[i * rank];
    REQUIRE(row >= 0, "indices({}, 0) is invalid: {} < 0", i, row);
    REQUIRE(row < std::ssize(counts), "indices({}, 0) is invalid: {} >= {}", i, row, counts.size());
    ++counts[row];
  }
  return Status::kOk;
}

}  // namespace

Status SparseFillEmptyRows(Input indices, Input values, Input default_value,
                           ResizedOutput out_indices, ResizedOutput out_values, Output empty_rows,
                           Output positions, Positive rank, Size rows) {
  const DType dtype = values.dtype();
  const size_t entries = values.count();
  REQUIRE_TENSOR(indices, DType::kInt32, entries, rank);
  REQUIRE_TENSOR(default_value, dtype, 1);
  RETURN_IF_ERROR(out_indices.RequireDType(DType::kInt32));
  RETURN_IF_ERROR(out_values.RequireDType(dtype));
  REQUIRE_TENSOR(empty_rows, DType::kBool, rows);
  REQUIRE_TENSOR(positions, DType::kInt32, entries);

  Buffer<int32_t> scratch;
  RETURN_IF_ERROR(scratch.Allocate(rows));
  const std::span<int32_t> row_starts(scratch.data(), rows);
  RETURN_IF_ERROR(CountEntriesOfRows(IntsOf(indices), rank, row_starts));
  const int64_t total = ops::PlaceRows(row_starts);
  Buffer<int32_t> new_indices;
  Buffer<uint8_t> new_values;
  RETURN_IF_ERROR(new_indices.Allocate(total, rank));
  RETURN_IF_ERROR(new_values.Allocate(total, SizeOf(dtype)));

  const auto count = static_cast<size_t>(total);
  ops::FillEmptyRows({.dtype = dtype,
                      .rank = static_cast<size_t>(rank),
                      .in = {indices.data<int32_t>(), values.data<void>(), entries},
                      .default_value = default_value.data<void>(),
                      .row_starts = row_starts,
                      .out = {new_indices.data(), new_values.data(), count},
                      .empty_rows = empty_rows.data<Bool>(),
                      .positions = positions.data<int32_t>()});
  out_indices.Adopt(new_indices, count * rank);
  out_values.Adopt(new_values, count);
  return Status::kOk;
}

Status SparseReshape(Input indices, Output out, Size count, Shape shape, Shape new_shape) {
  const int32_t shape_length = shape.rank();
  const int32_t new_shape_length = new_shape.rank();
  REQUIRE_TENSOR(indices, DType::kInt32, count, shape_length);
  REQUIRE_TENSOR(out, DType::kInt32, count, new_shape_length);
  REQUIRE(shape.count() == new_shape.count(), "shape {} and new_shape {} differ in size", shape,
          new_shape);
  REQUIRE(count == 0 || shape.count() > 0, "count is {}, but shape {} is empty", count, shape);
  Dimensions shapes;
  RETURN_IF_ERROR(shapes.Join(shape, new_shape));
  return Execute(op::kReshapeCoordinates(shapes.shape()), {indices.As({count, shape_length})},
                 {out.As({count, new_shape_length})});
}

Status SparseSegmentSum(Input data, Input indices, Input segment_ids, ResizedOutput out, Size rows,
                        Size width) {
  return ReduceSegments(data, indices, segment_ids, out, rows, width, /*mean=*/false);
}

Status SparseSegmentMean(Input data, Input indices, Input segment_ids, ResizedOutput out, Size rows,
                         Size width) {
  return ReduceSegments(data, indices, segment_ids, out, rows, width, /*mean=*/true);
}

}  // namespace kernels::api
