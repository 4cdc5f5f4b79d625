// The weight cache by tensor, for the ops that do not take Weights yet.
#pragma once

#include "cc/runtime/tensor.h"
#include "cc/runtime/weight_cache.h"

namespace kernels {

class CacheLease : public CachedPacking {
 public:
  Status Acquire(const Tensor& weights, const CacheKey& key,
                 FunctionRef<Status(CacheValue&)> make) {
    return CachedPacking::Acquire(weights.exposed ? 0 : weights.id, key, make);
  }
  Status AcquirePacked(const Tensor& weights, const CacheKey& key, int64_t count,
                       FunctionRef<void(float*)> pack) {
    return AcquireArray<float>(weights.exposed ? 0 : weights.id, key, count, pack);
  }
};

}  // namespace kernels
