// Non-maximum suppression: picks the best-scoring boxes that do not overlap too much.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"
#include "cc/runtime/memory.h"

namespace kernels::ops {

struct Suppression {
  int32_t count;
  int32_t max_selected;
  double iou_threshold;
  double score_threshold;
  // If positive, suppression is soft: an overlap that drops no box lowers its score by a Gaussian
  // of this variance.
  double sigma = 0;
  // Two opposite corners of each box: y, x, y, x.
  const float* corners = nullptr;
  const float* scores = nullptr;
};

struct SelectedBoxes {
  Buffer<int32_t> indices;
  Buffer<float> scores;
  int32_t count = 0;
};

Status SuppressNonMaxima(const Suppression& suppression, SelectedBoxes& selected);

}  // namespace kernels::ops
