// Weights, and their packed copies in the operator cache.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"
#include "cc/ops/gemm/packing.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/operator_cache.h"
#include "cc/runtime/tensor.h"

namespace kernels::ops {

// The right operand of a product, or a convolution's filter.
struct Weights {
  const float* data;
  // The tensor under which the operator cache keeps what is made from them, if any.
  const Tensor* source = nullptr;
  // Tells apart the arrangements that are made of one source.
  int32_t arrangement = 0;
};

// Packs `count` matrices that follow one another, or finds them packed.
class PackedWeights {
 public:
  Status Acquire(const Weights& weights, size_t depth, size_t columns, bool transposed = false,
                 size_t count = 1);
  const gemm::PackedMatrix& first() const { return first_; }

 private:
  CacheLease lease_;
  Buffer<float> uncached_;
  gemm::PackedMatrix first_{};
};

}  // namespace kernels::ops
