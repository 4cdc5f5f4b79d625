#include "cc/runtime/weight_cache.h"

#include "cc/base/path_counter.h"

namespace kernels {

struct CacheEntry : HeapObject {
  CacheEntry* next = nullptr;
  int32_t owner = 0;
  CacheKey key;
  CacheValue value;
  int64_t last_use = 0;
  // The cache has one of these while it lists the entry.
  int32_t shares = 0;
};

namespace {

// Above the packed weights of any model that is practical on a CPU.
constexpr int64_t kBudgetBytes = int64_t{512} << 20;

// A model uses its weights in a cycle, so the least recently used entry is the one it needs next.
// A new entry therefore displaces only those that have sat idle while this many bytes of weights
// were asked for, which is more than the cycle of any model that fits the heap.
constexpr int64_t kIdleBytes = 8 * kBudgetBytes;

// Bounds the entries of one tensor that meets ever-changing shapes.
constexpr int32_t kEntriesPerOwner = 4;

std::array<CacheEntry*, 1024> buckets;
int64_t cached_bytes = 0;
// The cache's clock.
int64_t bytes_asked_for = 0;

CacheEntry*& BucketOf(int32_t owner) { return buckets[owner % buckets.size()]; }

void Release(CacheEntry& entry) {
  if (--entry.shares > 0) return;
  entry.value.destroy(entry.value.data);
  delete &entry;
}

void Evict(CacheEntry& entry) {
  CacheEntry** link = &BucketOf(entry.owner);
  while (*link != &entry) link = &(*link)->next;
  *link = entry.next;
  cached_bytes -= entry.value.bytes;
  Release(entry);
}

// Sums up entries whose eviction would free memory.
struct Evictable {
  void Consider(CacheEntry& entry) {
    if (entry.shares > 1) return;
    ++count;
    bytes += entry.value.bytes;
    if (stalest == nullptr || entry.last_use < stalest->last_use) stalest = &entry;
  }

  int32_t count = 0;
  int64_t bytes = 0;
  CacheEntry* stalest = nullptr;
};

Evictable AllEvictable() {
  Evictable evictable;
  for (CacheEntry* entry : buckets) {
    for (; entry != nullptr; entry = entry->next) evictable.Consider(*entry);
  }
  return evictable;
}

// `visit` may evict its entry.
template <typename Visit>
void ForEachEntryOf(int32_t owner, const Visit& visit) {
  for (CacheEntry* next = BucketOf(owner); next != nullptr;) {
    CacheEntry& entry = *std::exchange(next, next->next);
    if (entry.owner == owner) visit(entry);
  }
}

bool Reclaim(int64_t shortfall) {
  const Evictable evictable = AllEvictable();
  if (evictable.count == 0 || evictable.bytes < shortfall) return false;
  Evict(*evictable.stalest);
  return true;
}

void Keep(CacheEntry& entry) {
  Evictable siblings;
  ForEachEntryOf(entry.owner, [&](CacheEntry& sibling) { siblings.Consider(sibling); });
  if (siblings.count >= kEntriesPerOwner) Evict(*siblings.stalest);
  entry.next = std::exchange(BucketOf(entry.owner), &entry);
  ++entry.shares;
  cached_bytes += entry.value.bytes;
  SetReclaimer(Reclaim);
}

}  // namespace

CachedPacking::~CachedPacking() {
  if (entry_ != nullptr) Release(*entry_);
}

void CachedPacking::Share(CacheEntry& entry) {
  bytes_asked_for += entry.value.bytes + 1;
  entry.last_use = bytes_asked_for;
  ++entry.shares;
  if (entry_ != nullptr) Release(*entry_);
  entry_ = &entry;
  data_ = entry.value.data;
}

bool CachedPacking::Find(int32_t owner, const CacheKey& key) {
  for (CacheEntry* entry = BucketOf(owner); entry != nullptr; entry = entry->next) {
    if (entry->owner != owner || entry->key != key) continue;
    Share(*entry);
    return true;
  }
  return false;
}

Status CachedPacking::Acquire(int32_t owner, const CacheKey& key,
                              FunctionRef<Status(CacheValue&)> make) {
  if (Find(owner, key)) return Status::kOk;
  COUNT_PATH("cache/miss");
  CacheValue value;
  RETURN_IF_ERROR(make(value));
  auto* entry = new CacheEntry{.owner = owner, .key = key, .value = value};
  if (entry == nullptr) {
    value.destroy(value.data);
    return Status::kOutOfMemory;
  }
  Share(*entry);
  if (owner != 0 && CacheHasRoomFor(value.bytes)) Keep(*entry);
  return Status::kOk;
}

bool CacheHasRoomFor(int64_t bytes) {
  if (bytes > kBudgetBytes) return false;
  while (cached_bytes + bytes > kBudgetBytes) {
    CacheEntry* stalest = AllEvictable().stalest;
    if (stalest == nullptr || bytes_asked_for - stalest->last_use < kIdleBytes) {
      bytes_asked_for += bytes;
      return false;
    }
    Evict(*stalest);
  }
  return true;
}

void ForgetPackedWeights(int32_t owner) { ForEachEntryOf(owner, Evict); }

void TrimPackedWeights(int32_t owner) {
  ForEachEntryOf(owner, [](CacheEntry& entry) {
    if (entry.shares == 1) Evict(entry);
  });
}

}  // namespace kernels
