#include "cc/ops/gemm/strided.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "cc/base/arithmetic.h"
#include "cc/base/check.h"
#include "cc/simd/loops.h"

namespace kernels::ops::gemm {
namespace {

using simd::kLanes;
using simd::Unroll;
using simd::Vec;

// One vector of sums for each row. Four rows hide the latency of a multiply-add.
constexpr int32_t kStridedRows = 4;

// The same tile of every matrix: kRows rows from `row`, and up to a vector of columns.
template <typename T, int32_t kRows>
MICRO_KERNEL void MultiplyTiles(const StridedProducts<T>& products, size_t row, size_t column) {
  const auto [left, right, out, rows, depth, columns, count, accumulates] = products;
  const size_t lanes = std::min<size_t>(columns - column, kLanes);
  const bool contiguous = lanes == kLanes && right.column_stride == 1;
  // Lanes beyond the last column repeat it.
  std::array<size_t, kLanes> at;
  Unroll<kLanes>([&](size_t i)
                     INLINE_LAMBDA { at[i] = std::min(i, lanes - 1) * right.column_stride; });

  for (ptrdiff_t matrix = 0; matrix < static_cast<ptrdiff_t>(count); ++matrix) {
    const T* a = left.data + matrix * left.matrix_stride + row * left.row_stride;
    const T* b = right.data + matrix * right.matrix_stride + column * right.column_stride;
    T* c = out.data + matrix * out.matrix_stride + row * out.row_stride + column;
    std::array<Vec<T>, kRows> sums{};
    if (accumulates) {
      Unroll<kRows>(
          [&](auto i) INLINE_LAMBDA { sums[i] = simd::LoadFirst(c + i * out.row_stride, lanes); });
    }
#pragma nounroll
    for (size_t k = 0; k < depth; ++k) {
      const T* from = b + k * right.row_stride;
      const Vec<T> weights =
          contiguous ? simd::Load(from) : Vec<T>{from[0], from[at[1]], from[at[2]], from[at[3]]};
      Unroll<kRows>([&](auto i) INLINE_LAMBDA {
        const T x = a[i * left.row_stride + k * left.column_stride];
        sums[i] = simd::MulAdd(simd::Splat(x), weights, sums[i]);
      });
    }
    Unroll<kRows>([&](auto i)
                      INLINE_LAMBDA { simd::StoreFirst(c + i * out.row_stride, sums[i], lanes); });
  }
}

// Adds `steps` rows of `b` to `sums`, each times its value of `a`. Goes through `columns` in tiles
// of kWidth vectors, and returns how many columns those cover.
template <int32_t kWidth>
MICRO_KERNEL size_t AddScaledRows(const float* a, const float* b, size_t row_stride, size_t steps,
                                  size_t columns, float* sums) {
  size_t column = 0;
  for (; column + kWidth * kLanes <= columns; column += kWidth * kLanes) {
    std::array<Vec<float>, kWidth> tile;
    Unroll<kWidth>([&](auto i) INLINE_LAMBDA { tile[i] = simd::Load(sums + column + i * kLanes); });
    const float* row = b + column;
#pragma nounroll
    for (size_t k = 0; k < steps; ++k, row += row_stride) {
      const Vec<float> scale = a[k];
      Unroll<kWidth>([&](auto i) INLINE_LAMBDA {
        tile[i] = simd::MulAdd(scale, simd::Load(row + i * kLanes), tile[i]);
        simd::ComputeNow(tile[i]);
      });
    }
    Unroll<kWidth>([&](auto i) INLINE_LAMBDA { simd::Store(sums + column + i * kLanes, tile[i]); });
  }
  return column;
}

// The rows of a wide matrix are so many streams, of which the prefetcher follows only a few.
constexpr size_t kStreams = 4;

// The same for kStreams rows. Each load instruction stays on one, as the prefetcher needs.
MICRO_KERNEL size_t AddLongRows(const float* a, const float* b, size_t row_stride, size_t columns,
                                float* sums) {
  constexpr size_t kSpan = 2 * kLanes;
  std::array<Vec<float>, kStreams> scales;
  Unroll<kStreams>([&](auto k) INLINE_LAMBDA { scales[k] = a[k]; });
  size_t column = 0;
  for (; column + kSpan <= columns; column += kSpan) {
    std::array tile = {simd::Load(sums + column), simd::Load(sums + column + kLanes)};
    simd::Cursor<const float> rows(b, column, row_stride);
    Unroll<kStreams>([&](auto k) INLINE_LAMBDA {
      const float* row = rows.Next();
      Unroll<2>([&](auto i) INLINE_LAMBDA {
        tile[i] = simd::MulAdd(scales[k], simd::Load(row + i * kLanes), tile[i]);
      });
    });
    Unroll<2>([&](auto i) INLINE_LAMBDA { simd::Store(sums + column + i * kLanes, tile[i]); });
  }
  return column;
}

}  // namespace

template <typename T>
void MultiplyStrided(const StridedProducts<T>& products) {
  DCHECK(products.out.column_stride == 1);
  for (size_t row = 0; row < products.rows; row += kStridedRows) {
    const size_t rows = std::min<size_t>(products.rows - row, kStridedRows);
    for (size_t column = 0; column < products.columns; column += kLanes) {
      Unroll<kStridedRows>([&](auto i) INLINE_LAMBDA {
        if (rows == i + 1) MultiplyTiles<T, i + 1>(products, row, column);
      });
    }
  }
}

template void MultiplyStrided(const StridedProducts<float>&);
template void MultiplyStrided(const StridedProducts<int32_t>&);

double CostOfStridedProduct(size_t rows, size_t depth, size_t columns) {
  const double tiles = static_cast<double>(DivideRoundingUp<size_t>(rows, kStridedRows)) *
                       DivideRoundingUp<size_t>(columns, kLanes);
  return tiles * (5.0 * depth + 12);
}

void MultiplyFewRows(const StridedProducts<float>& product) {
  const auto& [left, right, out, rows, depth, columns, count, accumulates] = product;
  DCHECK(count == 1 && accumulates && left.column_stride == 1 && right.column_stride == 1);
  const bool is_wide = columns > 256;
  const size_t steps_at_once = is_wide ? kStreams : 32;
  for (size_t k = 0; k < depth; k += steps_at_once) {
    const size_t steps = std::min(steps_at_once, depth - k);
    for (size_t row = 0; row < rows; ++row) {
      const float* a = left.data + row * left.row_stride + k;
      const float* b = right.data + k * right.row_stride;
      float* sums = out.data + row * out.row_stride;
      size_t done = 0;
      if (is_wide && steps == kStreams) done = AddLongRows(a, b, right.row_stride, columns, sums);
      for (const auto add : {AddScaledRows<8>, AddScaledRows<2>}) {
        if (done < columns)
          done += add(a, b + done, right.row_stride, steps, columns - done, sums + done);
      }
      if (done == columns) continue;
      MultiplyStrided<float>({{a, 0},
                              {b + done, right.row_stride},
                              {sums + done, 0},
                              1,
                              steps,
                              columns - done,
                              1,
                              true});
    }
  }
}

}  // namespace kernels::ops::gemm
