#include "cc/api/search.h"

#include <algorithm>

#include "cc/api/support/execute.h"
#include "cc/ops/search/suppression.h"
#include "cc/ops/search/unique.h"

namespace kernels::api {
namespace {

template <typename T>
Status UniqueOf(Input x, ResizedOutput values, Output indices, const ops::Slices& slices) {
  ops::DistinctSlices<T> distinct;
  RETURN_IF_ERROR(ops::Unique(slices, x.data<T>(), distinct, indices.data<int32_t>()));
  values.Adopt(distinct.values, SaturatingProduct(slices.outer, distinct.count, slices.inner));
  return Status::kOk;
}

// `settings` lacks its tensors.
Status Suppress(Input boxes, Input scores, ResizedOutput selected_indices,
                ops::Suppression settings, ops::SelectedBoxes& selection) {
  REQUIRE_TENSOR(boxes, DType::kFloat32, settings.count, 4);
  REQUIRE_TENSOR(scores, DType::kFloat32, settings.count);
  RETURN_IF_ERROR(selected_indices.RequireDType(DType::kInt32));
  settings.corners = boxes.data();
  settings.scores = scores.data();
  return ops::SuppressNonMaxima(settings, selection);
}

}  // namespace

Status TopK(Input x, Output values, Output indices, Size rows, Size size, Size k) {
  REQUIRE(k <= size, "k is {}, but must be at most size, {}", k, size);
  REQUIRE_TENSOR(x, x.dtype(), rows, size);
  REQUIRE_TENSOR(values, x.dtype(), rows, k);
  REQUIRE_TENSOR(indices, DType::kInt32, rows, k);
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  if (values.count() == 0) return Status::kOk;
  return Execute(op::kTopK(), {x.As({rows, size})}, {values.As({rows, k}), indices.As({rows, k})});
}

Status Unique(Input x, ResizedOutput values, Output indices, Size outer, Size count, Size inner) {
  REQUIRE_TENSOR(x, x.dtype(), outer, count, inner);
  RETURN_IF_ERROR(values.RequireDType(x.dtype()));
  REQUIRE_TENSOR(indices, DType::kInt32, count);
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  const auto unique = x.dtype() == DType::kFloat32 ? UniqueOf<float> : UniqueOf<int32_t>;
  return unique(x, values, indices, {outer, count, inner});
}

Status SearchSorted(Input sorted, Input values, Output out, Size rows, Size size, Size queries,
                    Flag right) {
  REQUIRE_TENSOR(sorted, sorted.dtype(), rows, size);
  REQUIRE_TENSOR(values, sorted.dtype(), rows, queries);
  REQUIRE_TENSOR(out, DType::kInt32, rows, queries);
  RETURN_IF_ERROR(sorted.RequireDType({DType::kFloat32, DType::kInt32}));
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kSearchSorted(right), {sorted.As({rows, size}), values.As({rows, queries})},
                 {out.As({rows, queries})});
}

Status Multinomial(Input logits, Input uniforms, Output out, Size rows, Positive classes,
                   Size samples, Flag normalized) {
  REQUIRE_TENSOR(logits, DType::kFloat32, rows, classes);
  REQUIRE_TENSOR(uniforms, DType::kFloat32, rows, samples);
  REQUIRE_TENSOR(out, DType::kInt32, rows, samples);
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kPickClasses(normalized),
                 {logits.As({rows, classes}), uniforms.As({rows, samples})},
                 {out.As({rows, samples})});
}

Status NonMaxSuppressionV3(Input boxes, Input scores, ResizedOutput selected_indices, Size count,
                           Size max_output_size, Real iou_threshold, Real score_threshold) {
  ops::SelectedBoxes selection;
  RETURN_IF_ERROR(Suppress(boxes, scores, selected_indices,
                           {count, max_output_size, iou_threshold, score_threshold}, selection));
  selected_indices.Adopt(selection.indices, selection.count);
  return Status::kOk;
}

Status NonMaxSuppressionV4(Input boxes, Input scores, ResizedOutput selected_indices,
                           Output valid_outputs, Size count, Size max_output_size,
                           Real iou_threshold, Real score_threshold, Flag pad_to_max_output_size) {
  REQUIRE_TENSOR(valid_outputs, DType::kInt32, 1);
  ops::SelectedBoxes selection;
  RETURN_IF_ERROR(Suppress(boxes, scores, selected_indices,
                           {count, max_output_size, iou_threshold, score_threshold}, selection));
  const int32_t length = pad_to_max_output_size ? max_output_size : selection.count;
  Buffer<int32_t> padded;
  RETURN_IF_ERROR(padded.Allocate(length));
  std::fill(std::copy_n(selection.indices.data(), selection.count, padded.data()),
            padded.data() + length, 0);
  *valid_outputs.data<int32_t>() = selection.count;
  selected_indices.Adopt(padded, length);
  return Status::kOk;
}

Status NonMaxSuppressionV5(Input boxes, Input scores, ResizedOutput selected_indices,
                           ResizedOutput selected_scores, Size count, Size max_output_size,
                           Real iou_threshold, Real score_threshold, Real soft_nms_sigma) {
  RETURN_IF_ERROR(selected_scores.RequireDType(DType::kFloat32));
  ops::SelectedBoxes selection;
  RETURN_IF_ERROR(Suppress(boxes, scores, selected_indices,
                           {count, max_output_size, iou_threshold, score_threshold, soft_nms_sigma},
                           selection));
  selected_indices.Adopt(selection.indices, selection.count);
  selected_scores.Adopt(selection.scores, selection.count);
  return Status::kOk;
}

}  // namespace kernels::api
