#include "cc/runtime/operator_cache.h"

#include <utility>

namespace kernels {

struct CacheEntry {
  CacheEntry* next;
  int32_t weights_id;
  CacheKey key;
  CacheValue value;
  uint64_t last_use;
  int32_t leases;
  // Made from an exposed tensor, and so good for one call only.
  bool transient;
};

namespace {

// Above the packed weights of any model that is practical on a CPU: a model that overflows the
// budget repacks on every inference.
constexpr size_t kBudgetBytes = size_t{512} << 20;

// Bounds the entries of one tensor that meets ever-changing shapes.
constexpr int32_t kEntriesPerTensor = 4;

std::array<CacheEntry*, 1024> buckets;
size_t cached_bytes = 0;
uint64_t uses = 0;

CacheEntry*& BucketOf(int32_t weights_id) { return buckets[weights_id % buckets.size()]; }

void Remove(CacheEntry* entry) {
  CacheEntry** link = &BucketOf(entry->weights_id);
  while (*link != entry) link = &(*link)->next;
  *link = entry->next;
  cached_bytes -= entry->value.bytes;
  entry->value.destroy(entry->value.data);
  Free(entry);
}

// Returns whichever has gone unused for longer, of those that may be evicted.
CacheEntry* Staler(CacheEntry* stalest, CacheEntry* entry) {
  if (entry->leases > 0) return stalest;
  return stalest == nullptr || entry->last_use < stalest->last_use ? entry : stalest;
}

bool EvictStalest() {
  CacheEntry* stalest = nullptr;
  for (CacheEntry* entry : buckets) {
    for (; entry != nullptr; entry = entry->next) stalest = Staler(stalest, entry);
  }
  if (stalest != nullptr) Remove(stalest);
  return stalest != nullptr;
}

// Where there is no such entry, makes room for it among those of the same weights.
CacheEntry* FindOrMakeRoom(int32_t weights_id, const CacheKey& key) {
  CacheEntry* stalest = nullptr;
  int32_t siblings = 0;
  for (CacheEntry* entry = BucketOf(weights_id); entry != nullptr; entry = entry->next) {
    if (entry->weights_id != weights_id) continue;
    if (entry->key == key) return entry;
    stalest = Staler(stalest, entry);
    ++siblings;
  }
  if (siblings >= kEntriesPerTensor && stalest != nullptr) Remove(stalest);
  return nullptr;
}

}  // namespace

Status CacheLease::Acquire(const Tensor& weights, const CacheKey& key,
                           FunctionRef<Status(CacheValue&)> make) {
  CacheEntry* entry = FindOrMakeRoom(weights.id, key);
  if (entry == nullptr) {
    Buffer<CacheEntry> created;
    RETURN_IF_ERROR(created.Allocate(1));
    CacheValue value;
    RETURN_IF_ERROR(make(value));
    entry = created.Release();
    *entry = {
        std::exchange(BucketOf(weights.id), entry), weights.id, key, value, 0, 0, weights.exposed};
    cached_bytes += value.bytes;
  }
  entry->last_use = ++uses;
  ++entry->leases;
  entry_ = entry;
  data_ = entry->value.data;
  return Status::kOk;
}

Status CacheLease::AcquirePacked(const Tensor& weights, const CacheKey& key, int64_t count,
                                 FunctionRef<void(float*)> pack) {
  return Acquire(weights, key, [&](CacheValue& value) {
    Buffer<float> packed;
    RETURN_IF_ERROR(packed.Allocate(count));
    pack(packed.data());
    value = {.data = packed.Release(), .bytes = static_cast<size_t>(count) * sizeof(float)};
    return Status::kOk;
  });
}

CacheLease::~CacheLease() {
  if (entry_ == nullptr) return;
  if (--entry_->leases == 0 && entry_->transient) Remove(entry_);
  while (cached_bytes > kBudgetBytes && EvictStalest()) {
  }
}

void ForgetCached(const Tensor& weights) {
  for (CacheEntry* next = BucketOf(weights.id); next != nullptr;) {
    CacheEntry* entry = std::exchange(next, next->next);
    if (entry->weights_id == weights.id) Remove(entry);
  }
}

bool EmptyCache() {
  const bool evicted = EvictStalest();
  while (EvictStalest()) {
  }
  return evicted;
}

}  // namespace kernels
