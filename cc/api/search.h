// Kernels that rank, look up and pick elements.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

// The `k` greatest `values` of each row of float32 or int32 `x`, greatest first, and their int32
// `indices`. NaN is above every number, and of equal values the first comes first.
Status TopK(Input x, Output values, Output indices, Size rows, Size size, Size k);

// The distinct slices along the middle axis of float32 or int32 `x`, [outer, count, inner], in
// order of first appearance, and in int32 `indices` which of them each slice equals. Zeros of
// either sign are equal, and so are all NaNs.
Status Unique(Input x, ResizedOutput values, Output indices, Size outer, Size count, Size inner);

// For each of `values`, [rows, queries], how many in its row of the ascending `sorted`,
// [rows, size], are below it, or with `right` not above it. Both are float32, or both int32.
Status SearchSorted(Input sorted, Input values, Output out, Size rows, Size size, Size queries,
                    Flag right);

// Draws int32 classes, [rows, samples], from float32 `logits`, [rows, classes], which are
// probabilities if `normalized`. The caller brings the chance: `uniforms` holds a float32 in [0, 1)
// for each draw.
Status Multinomial(Input logits, Input uniforms, Output out, Size rows, Positive classes,
                   Size samples, Flag normalized);

// Picks float32 `boxes`, [count, 4], in order of falling `scores`, and gives their int32 indices.
// It drops a box whose score is not above `score_threshold`, or whose intersection over union with
// a picked one is above `iou_threshold`, which is compared in float32. A box that is not finite
// overlaps nothing.
Status NonMaxSuppressionV3(Input boxes, Input scores, ResizedOutput selected_indices, Size count,
                           Size max_output_size, Real iou_threshold, Real score_threshold);

// NonMaxSuppressionV3, with the number picked in the int32 `valid_outputs`. With
// `pad_to_max_output_size`, zeros follow the indices.
Status NonMaxSuppressionV4(Input boxes, Input scores, ResizedOutput selected_indices,
                           Output valid_outputs, Size count, Size max_output_size,
                           Real iou_threshold, Real score_threshold, Flag pad_to_max_output_size);

// NonMaxSuppressionV3, with the scores of the picked boxes. If `soft_nms_sigma` is positive, an
// overlap that reaches `iou_threshold` drops a box, and each smaller one multiplies a score by
// exp(-iou² / 2 soft_nms_sigma).
Status NonMaxSuppressionV5(Input boxes, Input scores, ResizedOutput selected_indices,
                           ResizedOutput selected_scores, Size count, Size max_output_size,
                           Real iou_threshold, Real score_threshold, Real soft_nms_sigma);

}  // namespace kernels::api
