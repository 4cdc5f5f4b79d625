// Lets an operator that wants its channels last work on images of either layout.
#pragma once

#include <array>
#include <cstddef>

#include "cc/base/shape.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// The default stands for a tensor that is not a batch of images, and is left as it is.
struct Images {
  Layout layout = Layout::kNhwc;
  size_t batch = 0;
  size_t pixels = 0;
  size_t channels = 0;
};

// Runs `op` on transposed copies where need be, and then applies `fusion` to its output.
OperatorPtr WithChannelsLast(OperatorPtr op, const std::array<Images, 2>& inputs,
                             const Images& output, const Fusion& fusion);

}  // namespace kernels::ops
