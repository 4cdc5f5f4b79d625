// The one strided copy, behind every kernel that rearranges a tensor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/base/loop_nest.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {

// The share of a copy that is done in one go: both its sides fit the first-level cache.
constexpr size_t kCopyTileBytes = 16 * 1024;

constexpr size_t kBytesCopiedPerCycle = 8;
constexpr Cost CostOfCopying(size_t bytes) { return 16 + bytes / kBytesCopiedPerCycle; }

class StridedCopy {
 public:
  StridedCopy(DType dtype, const void* from, void* to)
      : element_bytes_(SizeOf(dtype)), from_(from), to_(to) {}

  // Axes are added in the destination's order, from the innermost outwards. Strides count elements;
  // the source's may be negative or 0.
  void AddOuterAxis(int32_t extent, ptrdiff_t from_stride, ptrdiff_t to_stride);

  // Moves the first element on each side.
  void Skip(ptrdiff_t from_elements, ptrdiff_t to_elements) {
    first_[0] += from_elements;
    first_[1] += to_elements;
  }

  // Threaded, so not for use inside a parallel loop.
  void Run() const;

 private:
  size_t element_bytes_;
  const void* from_;
  void* to_;
  LoopNest<2>::Offsets first_{};
  LoopNest<2> nest_;
};

// Writes `times` copies of `count` elements one after another. Threaded.
void Repeat(DType dtype, const void* from, size_t count, size_t times, void* to);

void FillWithZeros(DType dtype, size_t count, void* to);

}  // namespace kernels::ops
