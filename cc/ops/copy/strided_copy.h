// The one strided copy, behind every kernel that rearranges a tensor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/loop_nest.h"
#include "cc/ops/copy/block.h"
#include "cc/ops/operator.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {

// The share of a copy that is done in one go: both its sides fit the first-level cache.
constexpr size_t kCopyTileBytes = 16 * 1024;

constexpr size_t kBytesCopiedPerCycle = 8;
constexpr Cost CostOfCopying(size_t bytes) { return 16 + bytes / kBytesCopiedPerCycle; }

// Which elements a copy moves, and where to.
struct CopyLayout {
  explicit CopyLayout(DType dtype) : element_bytes(SizeOf(dtype)) {}

  // Axes are added in the destination's order, from the innermost outwards. Strides count elements;
  // the source's may be negative or 0.
  void AddOuterAxis(int32_t extent, ptrdiff_t from_stride, ptrdiff_t to_stride);

  // Moves the first element on each side.
  void Skip(ptrdiff_t from_elements, ptrdiff_t to_elements) {
    first = first + InBytes({from_elements, to_elements});
  }

  FromTo InBytes(const LoopNest<2>::Offsets& elements) const {
    return FromTo{static_cast<uintptr_t>(elements[0]), static_cast<uintptr_t>(elements[1])} *
           element_bytes;
  }

  size_t element_bytes;
  FromTo first{};
  LoopNest<2> nest;
};

// A layout cut into tiles, each of which is one Block.
class StridedCopy {
 public:
  explicit StridedCopy(const CopyLayout& layout);

  // Threaded, so not for use inside a parallel loop.
  void Run(const void* from, void* to) const;

 private:
  // The first tile, with its start counted from that of the tensors. The last ones may be smaller.
  Block tile_;
  const BlockLoop* loop_ = nullptr;
  size_t element_bytes_;
  size_t columns_;
  size_t rows_;
  // Gives each tile's offset on each side, first column and first row.
  LoopNest<4> tiles_;
};

// Copies from the one input to the one output.
OperatorPtr PrepareCopy(const CopyLayout& layout);

// Writes `times` copies of `count` elements one after another. Threaded.
void Repeat(DType dtype, const void* from, size_t count, size_t times, void* to);

void FillWithZeros(DType dtype, size_t count, void* to);

// Fills the one output, whatever the inputs.
OperatorPtr PrepareZeros(DType dtype, size_t count);

}  // namespace kernels::ops
