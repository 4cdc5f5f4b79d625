#pragma once

#include <array>
#include <cstddef>

#include "cc/ops/operator.h"

namespace kernels::ops {

// (x - mean) * (1 / sqrt(variance + epsilon)) * gain + offset, for each of `rows` adjacent rows.
struct LayerNorm {
  // A longer row does not stay in cache, and is better shared between threads.
  static constexpr size_t kMaxLength = 1 << 15;

  struct Parameter {
    bool is_per_column;
    // Takes the place of an input that is absent.
    float number;
  };

  size_t rows;
  size_t length;
  // The epsilon, gain and offset, which are the inputs after x. The epsilon has one value.
  std::array<Parameter, 3> parameters = {};
};

OperatorPtr PrepareLayerNorm(const LayerNorm& norm);

}  // namespace kernels::ops
