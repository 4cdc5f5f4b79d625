#include "cc/api/ragged.h"

#include <algorithm>

#include "cc/api/support/indices.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/indexing/ragged.h"

// tfjs-core's specs fix the wording of the messages about the values of tensors, so those have the
// argument's name in front.

namespace kernels::api {
namespace {

Status RequireSplits(const char* name, Ints splits, int64_t item_count) {
  REQUIRE(!splits.empty(), "{}: Ragged splits may not be empty", name);
  REQUIRE(splits.front() >= 0, "{}: Ragged splits must be non-negative", name);
  REQUIRE(splits.back() <= item_count, "{}: Ragged splits must not point past values", name);
  REQUIRE(IsSorted(splits), "{}: Ragged splits must be sorted in ascending order", name);
  return Status::kOk;
}

Status RequirePartition(const ops::RowPartition& partition, size_t rows) {
  const Ints entries = partition.entries;
  if (partition.by_row_ids) {
    const int32_t bad = ops::FindOutOfRange(entries, static_cast<int32_t>(rows));
    REQUIRE(bad < 0, "the row id {} in partitions is not in [0, {})", entries[bad], rows);
  } else if (!entries.empty()) {
    RETURN_IF_ERROR(RequireSplits("partitions_ids", entries, kMaxCount));
    REQUIRE(entries.front() == 0 && entries.size() - 1 <= rows,
            "the splits in partitions must start at 0 and cut at most {} rows", rows);
  }
  return Status::kOk;
}

double ValueForRow(Input tensor, int32_t row) {
  const int32_t index = tensor.count() == 1 ? 0 : row;
  if (tensor.dtype() == DType::kFloat32) return tensor.data<float>()[index];
  return tensor.data<int32_t>()[index];
}

}  // namespace

Status RaggedGather(Input splits, Input indices, Output out_splits, ResizedOutput out_items,
                    Size item_count) {
  RETURN_IF_ERROR(splits.RequireDType(DType::kInt32));
  RETURN_IF_ERROR(indices.RequireDType(DType::kInt32));
  RETURN_IF_ERROR(out_splits.Require(DType::kInt32, "indices + 1", {indices.count() + 1}));
  RETURN_IF_ERROR(out_items.RequireDType(DType::kInt32));
  const Ints bounds = IntsOf(splits);
  const Ints chosen = IntsOf(indices);
  RETURN_IF_ERROR(RequireSplits(splits.name(), bounds, item_count));
  const auto rows = static_cast<int32_t>(bounds.size() - 1);
  const int32_t bad = ops::FindOutOfRange(chosen, rows);
  REQUIRE(bad < 0, "indices[{}] = {} is not in [0, {})", bad, chosen[bad], rows);

  int64_t total = 0;
  for (const int32_t row : chosen) total += bounds[row + 1] - bounds[row];
  Buffer<int32_t> items;
  RETURN_IF_ERROR(items.Allocate(total));
  ops::GatherRaggedRows(bounds, chosen, out_splits.data<int32_t>(), items.data());
  out_items.Adopt(items, total);
  return Status::kOk;
}

Status RaggedRange(Input starts, Input limits, Input deltas, Output out_splits,
                   ResizedOutput out_values, Size rows) {
  const DType dtype = starts.dtype();
  RETURN_IF_ERROR(starts.RequireDType({DType::kFloat32, DType::kInt32}));
  for (const Input& each : {starts, limits, deltas}) {
    RETURN_IF_ERROR(each.Require(dtype, "rows", {each.count() == 1 ? 1 : rows}));
  }
  RETURN_IF_ERROR(out_splits.Require(DType::kInt32, "rows + 1", {int64_t{rows} + 1}));
  RETURN_IF_ERROR(out_values.RequireDType(dtype));

  const auto sequence_of = [&](int32_t row) {
    return ops::Sequence{ValueForRow(starts, row), ValueForRow(limits, row),
                         ValueForRow(deltas, row)};
  };
  int64_t total = 0;
  for (int32_t row = 0; row < rows; ++row) {
    const ops::Sequence sequence = sequence_of(row);
    REQUIRE(sequence.delta != 0, "deltas_id: Requires delta != 0");
    const double length = sequence.Length();
    REQUIRE(length <= kMaxCount, "limits_id: Requires ((limit - start) / delta) <= {}", kMaxCount);
    total += static_cast<int64_t>(length);
  }
  Buffer<std::byte> values;
  RETURN_IF_ERROR(values.Allocate(total, SizeOf(dtype)));
  ops::WriteSequences(dtype, rows, sequence_of, out_splits.data<int32_t>(), values.data());
  out_values.Adopt(values, total);
  return Status::kOk;
}

Status RaggedTensorToTensor(Input values, Input default_value, Inputs partitions, ResizedOutput out,
                            Output out_shape, Ints by_row_ids, Ints shape, Size rows, Size width) {
  const DType dtype = values.dtype();
  const size_t depth = partitions.size();
  const size_t shape_length = shape.size();
  REQUIRE(depth > 0 && by_row_ids.size() == depth && shape_length == depth + 1,
          "partitions_ids has {} tensors, but by_row_ids is {} and shape is {}", depth, by_row_ids,
          shape);
  REQUIRE(std::ranges::min(shape) >= -1, "shape is {}, but no dimension may be below -1", shape);
  RETURN_IF_ERROR(default_value.Require(dtype, "width", {default_value.count() == 1 ? 1 : width}));
  RETURN_IF_ERROR(out.RequireDType(dtype));
  REQUIRE_TENSOR(out_shape, DType::kInt32, shape_length);

  const auto partition = [&](size_t level) {
    return ops::RowPartition{IntsOf(partitions[level]), by_row_ids[level] != 0};
  };
  Buffer<int32_t> extents;
  RETURN_IF_ERROR(extents.Allocate(shape_length));
  extents[0] = shape[0] < 0 ? rows : shape[0];
  size_t items = rows;
  for (size_t level = 0; level < depth; ++level) {
    RETURN_IF_ERROR(partitions[level].RequireDType(DType::kInt32));
    RETURN_IF_ERROR(RequirePartition(partition(level), items));
    items = partition(level).ItemCount();
    extents[level + 1] = shape[level + 1] < 0 ? partition(level).LongestRow() : shape[level + 1];
  }
  REQUIRE(SaturatingProduct(items, width) <= values.count(),
          "{} has {} elements, too few for {} items of width {}", values.name(), values.count(),
          items, width);

  const Shape dense(Ints(extents.data(), shape_length));
  const int64_t count = SaturatingProduct(dense.count(), width);
  REQUIRE(count <= kMaxCount, "shape is {} and width is {}: too many elements", dense, width);
  Buffer<std::byte> result;
  RETURN_IF_ERROR(result.Allocate(count, SizeOf(dtype)));
  if (count > 0) {
    const size_t defaults = default_value.count();
    ops::Repeat(dtype, default_value.data<void>(), defaults, count / defaults, result.data());
    RETURN_IF_ERROR(ops::PlaceInDense(
        {dtype, values.data<void>(), static_cast<size_t>(width), partition}, dense, result.data()));
  }
  std::ranges::copy(dense, out_shape.data<int32_t>());
  out.Adopt(result, count);
  return Status::kOk;
}

}  // namespace kernels::api
