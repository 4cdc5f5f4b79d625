// The loop of one elementwise op for one set of dtypes. row.h makes one from a functor.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"

namespace kernels::ops {

// One input of a loop: a dense array, or with a `step` of 0 a single granule that serves for all.
struct RowInput {
  const std::byte* data;
  // In bytes for each element.
  size_t step;
};

struct RowKernel {
  // `count` is a multiple of this, so that no loop has a tail.
  static constexpr size_t kGranule = 16;
  static constexpr size_t kMaxArity = 4;

  // `out` may be an input whose elements are of the same size.
  void (*run)(const RowInput* inputs, std::byte* out, size_t count);
  DType out_dtype;
  int32_t cycles_per_vector;
  size_t arity;
  // The entry point that it belongs to, for printing a plan.
  const char* name;

  bool operator==(const RowKernel& other) const { return run == other.run; }
};

}  // namespace kernels::ops
