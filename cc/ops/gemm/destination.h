// Where the sums of a product go, and the part of an epilogue that is applied on their way there.
#pragma once

#include <cstddef>
#include <limits>

#include "cc/ops/epilogue.h"
#include "cc/simd/vec.h"

namespace kernels::ops::gemm {

// What is stored is clamp((sum + bias) + addend, low, high).
struct Destination {
  static constexpr float kUnbounded = std::numeric_limits<float>::infinity();

  float* data;
  size_t row_stride;
  // One value for each column, or null.
  const float* bias = nullptr;
  // Has the layout of `data`. Or null.
  const float* addend = nullptr;
  float low = -kUnbounded;
  float high = kUnbounded;
  // Whether `data` holds a part of each sum, which is added before all else.
  bool accumulates = false;

  // The part whose corner is at `row` and `column`.
  Destination At(size_t row, size_t column) const {
    Destination part = *this;
    part.data += row * row_stride + column;
    if (bias != nullptr) part.bias += column;
    if (addend != nullptr) part.addend += row * row_stride + column;
    return part;
  }

  // For sums that are made in several passes. Each adds to what the one before it stored.
  Destination ForPass(bool first, bool last) const {
    Destination pass = last ? *this : Destination{data, row_stride};
    pass.accumulates = !first;
    return pass;
  }

  // Stores the first lanes of `sums`. The caller loads `biases`, which serve many rows.
  ALWAYS_INLINE void Store(size_t offset, simd::Vec<float> sums, simd::Vec<float> biases,
                           size_t lanes) const {
    if (accumulates) sums += simd::LoadFirst(data + offset, lanes);
    sums += biases;
    if (addend != nullptr) sums += simd::LoadFirst(addend + offset, lanes);
    simd::StoreFirst(data + offset, simd::Clamp(sums, low, high), lanes);
  }
};

// The whole output of an operator, with a row for each pixel.
inline Destination DestinationOf(const Arguments& arguments, size_t channels,
                                 const Epilogue::Bound& epilogue) {
  return {arguments.output(), channels,       epilogue.bias(),
          epilogue.addend(),  epilogue.low(), epilogue.high()};
}

// For whole sums that were made without a Destination. They have its layout, and may be its `data`.
void StoreSums(const float* sums, size_t rows, size_t columns, const Destination& destination);

}  // namespace kernels::ops::gemm
