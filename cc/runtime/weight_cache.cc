#include "cc/runtime/weight_cache.h"

#include "cc/base/path_counter.h"
#include "cc/runtime/context.h"

namespace kernels {

CachedPacking::~CachedPacking() {
  if (entry_ != nullptr) context.cache.Unshare(*entry_);
}

void CachedPacking::Share(CacheEntry& entry) {
  context.cache.Share(entry);
  if (entry_ != nullptr) context.cache.Unshare(*entry_);
  entry_ = &entry;
  data_ = entry.value.data;
}

bool CachedPacking::Find(const Weights& weights, const CacheKey& key) {
  CacheEntry* entry = context.cache.Find(weights.owner, key);
  if (entry != nullptr) Share(*entry);
  return entry != nullptr;
}

Status CachedPacking::Acquire(const Weights& weights, const CacheKey& key,
                              FunctionRef<Status(const void*, CacheValue&)> make) {
  if (Find(weights, key)) return Status::kOk;
  const void* values = weights.Values<void>();
  if (values == nullptr) return Status::kOutOfMemory;
  CacheValue value;
  RETURN_IF_ERROR(make(values, value));
  if (value.bytes > 0) COUNT_PATH("cache/miss");
  CacheEntry* entry = context.cache.Add(weights, key, value);
  if (entry == nullptr) return Status::kOutOfMemory;
  Share(*entry);
  return Status::kOk;
}

bool CacheHasRoomFor(int64_t bytes) { return context.cache.HasRoomFor(bytes); }

}  // namespace kernels
