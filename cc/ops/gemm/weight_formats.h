// What a GEMM does with each dtype of its right operand. Another dtype is another row of the table.
#pragma once

#include <cstddef>

#include "cc/base/dtype.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/gemm/packing.h"

namespace kernels::ops::gemm {

struct WeightFormat {
  // Of the tensor.
  DType dtype;
  // Once packed.
  size_t element_bytes;
  // Zeros of the left operand may be skipped only if this holds.
  bool (*all_finite)(const void* values, size_t count);
  // As Pack, and its reverse, which gives the values of a tensor that was handed over.
  void (*pack)(const void* tensor, const MatrixView& view, size_t first_row,
               const PackedLayout& layout, void* packed);
  void (*unpack)(const void* packed, const PackedLayout& layout, const MatrixView& view,
                 size_t first_row, void* tensor);
  // Null where the tile reads the packed elements. Otherwise each block goes through this into
  // scratch, once for all the rows that a thread multiplies by it.
  void (*widen)(const void* packed, size_t count, float* block);
  // Covers a block with tiles.
  decltype(MultiplyBlock)* multiply;
  // As MultiplyRow, which needs no widened block. Only for a format that is packed beforehand.
  void (*multiply_row)(const float* row, size_t depth, const void* packed, size_t columns,
                       const Destination& out);
};

// For float32 or float16.
const WeightFormat& FormatOf(DType dtype);

// For float32 values whose lower halves are all zero, which it packs in half the bytes.
extern const WeightFormat kBfloatFormat;
bool AreBfloats(const float* values, size_t count);

}  // namespace kernels::ops::gemm
