// Copies between one matrix and the narrower ones that lie side by side in it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/function_ref.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// The pieces are the inputs of a join, and the outputs of a split.
enum class Direction : uint8_t { kJoin, kSplit };

// Every matrix has `rows` rows. A piece may be empty, but the whole may not.
OperatorPtr PreparePieces(Direction direction, DType dtype, size_t rows, size_t pieces,
                          FunctionRef<size_t(size_t piece)> width_of);

}  // namespace kernels::ops
