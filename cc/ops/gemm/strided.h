// Matrix products that read both operands where they lie. They serve where packing would cost more
// than it saves, and for int32. They run on the calling thread.
#pragma once

#include <cstddef>

namespace kernels::ops::gemm {

// Equally spaced matrices, and the steps between their elements.
template <typename T>
struct StridedMatrices {
  T* data;
  size_t row_stride;
  size_t column_stride = 1;
  ptrdiff_t matrix_stride = 0;
};

// `count` products of [rows, depth] and [depth, columns]. The rows of `out` are contiguous.
template <typename T>
struct StridedProducts {
  StridedMatrices<const T> left;
  StridedMatrices<const T> right;
  StridedMatrices<T> out;
  size_t rows;
  size_t depth;
  size_t columns;
  size_t count = 1;
  // Whether the products are added to `out`.
  bool accumulates = false;
};

// Goes through all the matrices for each 4×4 tile of the result, so a tiny matrix costs little more
// than its arithmetic. For float and int32_t.
template <typename T>
void MultiplyStrided(const StridedProducts<T>& products);

// The cycles that MultiplyStrided takes for one matrix.
double CostOfStridedProduct(size_t rows, size_t depth, size_t columns);

// Passes once over the right operand, in the order of its rows. That is the fastest way for a row
// or two to meet a matrix. All rows are contiguous, `count` is 1, and the products accumulate.
void MultiplyFewRows(const StridedProducts<float>& product);

}  // namespace kernels::ops::gemm
