// Products whose right operand is mostly zeros, as a pruned network's weights are.
//
// A block of rows is transposed, so that lanes run along the rows. Each nonzero then scales a few
// vectors, and the sums are transposed back as they are stored.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/runtime/weight_cache.h"

namespace kernels::ops::gemm {

// Thirteen sums, a weight and a vector of the rows fill the registers.
constexpr size_t kSparseRows = 13 * simd::kLanes;

// The columns are packed, and may be shared out, in groups of this many.
constexpr size_t kSparseGroupColumns = 64;

// Whether a matrix with so many nonzeros is multiplied faster this way.
bool SparsePays(size_t rows, size_t depth, size_t columns, size_t nonzeros);

// Sets the data and the bytes of `packed`. With `keeps_signs` it notes those of the zeros too.
Status PackSparse(const float* tensor, const MatrixView& view, size_t depth, size_t columns,
                  size_t nonzeros, bool keeps_signs, CacheValue& packed);

// The reverse, for a matrix that fills its tensor and has kept its signs.
void UnpackSparse(const void* packed, const MatrixView& view, size_t depth, size_t columns,
                  float* tensor);

// Writes out the `wanted` ones among a matrix's `columns`, zeros and all.
PackedMatrix ExpandSparse(const void* packed, size_t depth, size_t columns, Interval wanted,
                          float* to);

// In floats.
constexpr size_t SparseScratch(size_t depth) { return (depth + kSparseGroupColumns) * kSparseRows; }

// Multiplies up to kSparseRows by some `columns`, the first of which goes to the corner of `out`.
// A zero times NaN or an infinity is NaN, so where `left` may hold one it stores nothing, and
// returns false.
bool MultiplySparse(const IndirectMatrix& left, const void* packed, Interval columns,
                    const Destination& out, float* scratch);

}  // namespace kernels::ops::gemm
