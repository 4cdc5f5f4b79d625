// Floats times weights of four or eight bits, with a scale and a zero point for each block of a
// column. The weights are read where they lie, so they take no more room than in their file.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

struct BlockProduct {
  size_t rows;
  size_t depth;
  size_t columns;
  // In weights, which fill whole 32-bit words. A column has whole blocks.
  size_t block_size;
  size_t bits;
  // int8 or uint8: whether the weights are signed.
  DType dtype;
};

// The inputs are x, the weights, the fusion's operands, the scales and the zero points. Without
// those, 0 is in the middle of the weights' range.
OperatorPtr PrepareBlockProduct(const BlockProduct& product, const Fusion& fusion);

}  // namespace kernels::ops
