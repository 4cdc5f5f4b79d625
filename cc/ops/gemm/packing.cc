#include "cc/ops/gemm/packing.h"

#include <array>

#include "cc/base/arithmetic.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops::gemm {
namespace {

using simd::kLanes;
using simd::Unroll;

// Panels are packed several at a time, so that each visit to a row reads whole cache lines.
constexpr size_t kStripWidth = 8 * kPanelWidth;

template <typename Row>
ALWAYS_INLINE void TransposeWith(const Row& row, size_t rows, size_t columns, float* to,
                                 size_t to_stride) {
  size_t r = 0;
  for (; r + kLanes <= rows; r += kLanes) {
    const std::array from = {row(r), row(r + 1), row(r + 2), row(r + 3)};
    simd::ForEachVector(columns, [&](size_t c, size_t lanes) INLINE_LAMBDA {
      std::array<simd::Vec<float>, kLanes> v;
      Unroll<kLanes>([&](auto i) INLINE_LAMBDA { v[i] = simd::LoadFirst(from[i] + c, lanes); });
      simd::Transpose(v[0], v[1], v[2], v[3]);
      Unroll<kLanes>([&](size_t i) INLINE_LAMBDA {
        if (i < lanes) simd::Store(to + (c + i) * to_stride + r, v[i]);
      });
    });
  }
  for (; r < rows; ++r) {
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t c = 0; c < columns; ++c) to[c * to_stride + r] = row(r)[c];
  }
}

MICRO_KERNEL void PackPanelsFromRows(const Matrix& matrix, size_t first, size_t end,
                                     float* packed) {
  const auto [data, depth, columns, transposed] = matrix;
  for (size_t k = 0; k < depth; ++k) {
    for (size_t column = first; column < end; column += kPanelWidth) {
      simd::Copy(data + k * columns + column, kPanelWidth,
                 packed + column * depth + k * kPanelWidth);
    }
  }
}

void PackStrip(const Matrix& matrix, size_t first, float* packed) {
  const size_t depth = matrix.depth;
  const size_t end = std::min(first + kStripWidth, matrix.columns);
  const size_t panels_end = end - end % kPanelWidth;
  float* last_columns = packed + panels_end * depth;
  if (matrix.transposed) {
    for (size_t column = first; column < panels_end; column += kPanelWidth) {
      Transpose(matrix.data + column * depth, depth, kPanelWidth, depth, packed + column * depth,
                kPanelWidth);
    }
    simd::Copy(matrix.data + panels_end * depth, (end - panels_end) * depth, last_columns);
    return;
  }
  PackPanelsFromRows(matrix, first, panels_end, packed);
  if (panels_end == end) return;
  Transpose(matrix.data + panels_end, matrix.columns, depth, end - panels_end, last_columns, depth);
}

}  // namespace

PackedMatrix Pack(const Matrix& matrix, float* packed) {
  for (size_t first = 0; first < matrix.columns; first += kStripWidth) {
    PackStrip(matrix, first, packed);
  }
  return {packed, matrix.depth, matrix.columns};
}

void PackAll(const Matrix& first, size_t count, float* packed) {
  const size_t strips = DivideRoundingUp(first.columns, kStripWidth);
  const Cost strip_cost = Cost{first.depth} * std::min(first.columns, kStripWidth);
  ParallelFor(count * strips, strip_cost, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i) {
      const size_t offset = i / strips * first.depth * first.columns;
      Matrix matrix = first;
      matrix.data += offset;
      PackStrip(matrix, i % strips * kStripWidth, packed + offset);
    }
  });
}

MICRO_KERNEL void Transpose(const float* from, size_t from_stride, size_t rows, size_t columns,
                            float* to, size_t to_stride) {
  TransposeWith([=](size_t r) { return from + r * from_stride; }, rows, columns, to, to_stride);
}

MICRO_KERNEL void TransposeRows(const float* const* starts, size_t offset, size_t rows,
                                size_t columns, float* to, size_t to_stride) {
  TransposeWith([=](size_t r) { return starts[r] + offset; }, rows, columns, to, to_stride);
}

}  // namespace kernels::ops::gemm
