// The entries behind weight_cache.h, and the rules by which they stay or go.
#pragma once

#include <array>
#include <cstdint>

#include "cc/runtime/heap.h"
#include "cc/runtime/weight_cache.h"

namespace kernels {

struct CacheEntry : HeapObject {
  // It lives while the store lists it, or an operator has a share in it.
  enum class Standing : uint8_t {
    kUnlisted,
    kListed,
    // It stands in for weights that were handed over, so it stays, outside the budget.
    kReplacement,
  };

  CacheEntry* next = nullptr;
  int32_t owner = 0;
  CacheKey key;
  CacheValue value;
  int64_t last_use = 0;
  int32_t shares = 0;
  Standing standing = Standing::kUnlisted;
};

class PackingStore final : public Reclaimable {
 public:
  CacheEntry* Find(int32_t owner, const CacheKey& key) const;
  // Takes `value` over, and lists it if there is room. The caller is to take a share at once. Null
  // when out of memory.
  CacheEntry* Add(const Weights& weights, const CacheKey& key, const CacheValue& value);
  void Share(CacheEntry& entry);
  void Unshare(CacheEntry& entry);

  bool HasRoomFor(int64_t bytes);

  // Null unless an entry can give the owner's values back.
  const CacheEntry* ReplacementOf(int32_t owner) const;
  // Brings that entry under the budget, once the owner has its values again for good.
  void EndReplacement(int32_t owner);

  void Forget(int32_t owner);
  // Drops the entries of `owner` that it can do without, and in which nobody has a share.
  void Trim(int32_t owner);

  // Of all entries, and of those but replacements in which an operator has a share.
  int64_t bytes() const { return bytes_; }
  int64_t shared_bytes() const { return shared_bytes_; }

  int64_t ReclaimableBytes() const override;
  bool GiveWay() override;

 private:
  struct Evictable;

  static size_t BucketOf(int32_t owner) { return static_cast<uint32_t>(owner) % kBuckets; }
  void ForEachEntryOf(int32_t owner, FunctionRef<void(CacheEntry&)> visit) const;
  Evictable AllEvictable() const;
  void SetStanding(CacheEntry& entry, CacheEntry::Standing standing);
  void Tally(const CacheEntry& entry, int32_t sign);
  void Evict(CacheEntry& entry);
  void DestroyIfUnused(CacheEntry& entry);

  static constexpr size_t kBuckets = 1024;

  std::array<CacheEntry*, kBuckets> buckets_{};
  int64_t bytes_ = 0;
  int64_t listed_bytes_ = 0;
  int64_t shared_bytes_ = 0;
  // The store's clock.
  int64_t bytes_asked_for_ = 0;
};

}  // namespace kernels
