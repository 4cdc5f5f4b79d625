// The micro-kernels of integer products: a few rows of bytes times packed panels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/ops/gemm/destination.h"

namespace kernels::ops::quantized {

// Some rows of the left operand, in the form that the tiles ask for.
struct Left {
  const std::byte* data;
  // In bytes.
  size_t stride;
  size_t rows;
  int32_t zero_point;
  // Σ(x - zero_point) of each row, if the weights have zero points.
  const int32_t* sums;
};

struct Right {
  const int8_t* panels;
  size_t steps;
  size_t columns;
  // One for each column and readable to the end of its panel, or null if all are 0.
  const int32_t* zero_points;
  // One for each column. With null the sums are stored as int32, and nothing is done to them.
  const float* factors;
};

struct Tiles {
  size_t rows;
  // The left operand's elements: int8 or uint8, and whether they are widened to int16.
  bool takes_signed;
  bool takes_shorts;
  void (*multiply)(const Left& left, const Right& right, const gemm::Destination& out);
};

// Whether the relaxed dot product is exact on this processor, and allowed. If so it counts the
// path.
bool TakeByteDots();

// The fastest that are exact on this processor.
Tiles ChooseTiles();

}  // namespace kernels::ops::quantized
