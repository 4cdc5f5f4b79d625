// Runs an elementwise kernel over inputs that broadcast.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"

namespace kernels::ops {

// The loop of one op for one set of types, over dense arrays. See row.h.
struct RowKernel {
  // `count` is a multiple of this, so that no loop has a tail.
  static constexpr size_t kGranule = 16;

  void (*run)(const void* const* inputs, void* out, size_t count);
  DType out_dtype;
  int32_t cycles_per_vector;
  // The inputs after these are attributes, of one value each.
  size_t arrays;
};

struct Operand {
  const void* data = nullptr;
  DType dtype = DType::kBool;
  Shape shape = {};  // A scalar by default.
};

// Takes up to four inputs that broadcast to `shape`. `out` overlaps none of them.
void Map(const RowKernel& kernel, std::initializer_list<Operand> inputs, Shape shape, void* out);

}  // namespace kernels::ops
