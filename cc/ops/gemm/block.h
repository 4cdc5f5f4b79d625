// The product of a few rows with a packed matrix, on the calling thread. Every convolution and
// matrix product comes down to this.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/gemm/packing.h"

namespace kernels::ops::gemm {

// V8 allocates 15 vector registers on x86. A row of a tile takes two for its sums and the operands
// take three, and without fused multiply-add each product takes one more.
#if defined(__wasm_relaxed_simd__)
constexpr size_t kTileRows = 6;
#elif defined(__wasm_simd128__)
constexpr size_t kTileRows = 5;
#else
constexpr size_t kTileRows = 1;
#endif

// The left operand, by reference. A row is `segments` runs of `length` values, such as the lines
// of an image under a filter. Run `s` of row `r` starts at `starts[s * stride + r]`.
struct RowTable {
  const float* const* starts;
  size_t rows;
  size_t length;
  size_t segments = 1;
  size_t stride = 0;
};

// Fills `starts` for the rows of an ordinary matrix.
inline void PointAtRows(const float* first, size_t row_stride, size_t rows, const float** starts) {
  for (size_t row = 0; row < rows; ++row) starts[row] = first + row * row_stride;
}

enum class Write : uint8_t { kStore, kClamp, kAdd };

struct Destination {
  float* data;
  size_t row_stride;
  // One value for each column, or null.
  const float* bias = nullptr;
  Write write = Write::kStore;
  float low = 0;
  float high = 0;
};

// A result depends only on its own row and column, so callers may cut their work
// anywhere. For int32, which everything up to here moves as if it were float32, `write` is kStore.
void MultiplyBlock(const RowTable& left, const PackedMatrix& right, const Destination& out,
                   DType dtype = DType::kFloat32);

}  // namespace kernels::ops::gemm
