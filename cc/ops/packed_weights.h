// Weights in the order in which a kernel reads them. Constant ones are packed once, and shared
// through the weight cache. Ones that vary are packed into scratch at each run.
#pragma once

#include <cstdint>

#include "cc/base/function_ref.h"
#include "cc/ops/operator.h"
#include "cc/runtime/weight_cache.h"

namespace kernels::ops {

template <typename... Parameters>
CacheKey KeyOf(const char* format, Parameters... parameters) {
  return {format, {static_cast<int32_t>(parameters)...}};
}

class PackedWeights {
 public:
  using Pack = FunctionRef<void(const float* weights, float* packed)>;

  // `pack` fills `count` values.
  Status Prepare(Weights weights, const CacheKey& key, int64_t count, Pack pack,
                 ScratchLayout& scratch) {
    if (!weights.are_constant()) {
      in_scratch_ = scratch.Add<float>(count);
      return Status::kOk;
    }
    return cached_.AcquireArray<float>(weights, key, count, pack);
  }

  bool vary() const { return cached_.get<float>() == nullptr; }

  // The weights are the operator's second input.
  const float* Get(const Arguments& arguments, Pack pack) const {
    if (!vary()) return cached_.get<float>();
    float* packed = in_scratch_.In(arguments.scratch);
    pack(arguments.input(1), packed);
    return packed;
  }

 private:
  CachedPacking cached_;
  ScratchArray<float> in_scratch_;
};

}  // namespace kernels::ops
