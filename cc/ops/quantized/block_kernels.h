// The micro-kernels for weights in blocks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/ops/gemm/weight_formats.h"
#include "cc/ops/quantized/block_product.h"

namespace kernels::ops::quantized {

struct Blocks : BlockProduct {
  size_t per_column() const { return DivideRoundingUp(depth, block_size); }
  size_t words_per_block() const { return block_size * bits / 32; }

  const uint32_t* words;
  // [columns, blocks]
  const float* scales;
  const uint8_t* zero_points;
};

// For a GEMM, whose weights are then a Blocks. It turns those into floats as it packs them.
extern const gemm::WeightFormat kBlockFormat;

// A decoder's single row would not repay that. Where a block is whole vectors, the row can instead
// be rearranged once, to meet the weights as they lie.
constexpr bool SuitsRows(const BlockProduct& product) {
  return product.block_size * product.bits % 128 == 0;
}
size_t ArrangedSize(const BlockProduct& product);

struct RowKernels {
  void (*arrange)(const BlockProduct& product, const float* row, float* arranged);
  void (*multiply)(const Blocks& blocks, const float* arranged, gemm::Interval columns,
                   float* sums);
};

// The fastest on this processor.
RowKernels ChooseRowKernels(const BlockProduct& product);

}  // namespace kernels::ops::quantized
