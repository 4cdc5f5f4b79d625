// Copies between one matrix and the narrower ones that lie side by side in it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/function_ref.h"

namespace kernels::ops {

// A matrix of `count` elements.
struct Piece {
  void* data;
  size_t count;
};

// Every matrix has `rows` rows, and `whole` has as many elements as the pieces together.
struct Partition {
  DType dtype;
  size_t rows;
  Piece whole;
  size_t piece_count;
  FunctionRef<Piece(size_t index)> piece;
};

enum class Direction : uint8_t { kJoin, kSplit };

void CopyPieces(const Partition& partition, Direction direction);

}  // namespace kernels::ops
