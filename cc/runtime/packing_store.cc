#include "cc/runtime/packing_store.h"

#include <utility>

namespace kernels {
namespace {

using enum CacheEntry::Standing;

// Above the packed weights of any model that is practical on a CPU.
constexpr int64_t kBudgetBytes = int64_t{512} << 20;

// A model uses its weights in a cycle, so the least recently used entry is the one it needs next.
// A new entry therefore displaces only those that have sat idle while this many bytes of weights
// were asked for, which is more than the cycle of any model that fits the heap.
constexpr int64_t kIdleBytes = 8 * kBudgetBytes;

// Bounds the entries of one tensor that meets ever-changing shapes.
constexpr int32_t kEntriesPerOwner = 4;

bool IsEvictable(const CacheEntry& entry) {
  return entry.standing == kListed && entry.shares == 0 && entry.value.bytes > 0;
}

}  // namespace

// Sums up entries whose eviction would free memory.
struct PackingStore::Evictable {
  void Consider(CacheEntry& entry) {
    if (!IsEvictable(entry)) return;
    ++count;
    bytes += entry.value.bytes;
    if (stalest == nullptr || entry.last_use < stalest->last_use) stalest = &entry;
  }

  int32_t count = 0;
  int64_t bytes = 0;
  CacheEntry* stalest = nullptr;
};

PackingStore::Evictable PackingStore::AllEvictable() const {
  Evictable evictable;
  for (CacheEntry* entry : buckets_) {
    for (; entry != nullptr; entry = entry->next) evictable.Consider(*entry);
  }
  return evictable;
}

// `visit` may evict its entry.
void PackingStore::ForEachEntryOf(int32_t owner, FunctionRef<void(CacheEntry&)> visit) const {
  for (CacheEntry* next = buckets_[BucketOf(owner)]; next != nullptr;) {
    CacheEntry& entry = *std::exchange(next, next->next);
    if (entry.owner == owner) visit(entry);
  }
}

// Each change to an entry takes it out of the sums first, and then puts it back.
void PackingStore::Tally(const CacheEntry& entry, int32_t sign) {
  const int64_t bytes = int64_t{sign} * entry.value.bytes;
  if (entry.standing == kListed) listed_bytes_ += bytes;
  if (entry.standing != kReplacement && entry.shares > 0) shared_bytes_ += bytes;
}

void PackingStore::SetStanding(CacheEntry& entry, CacheEntry::Standing standing) {
  Tally(entry, -1);
  entry.standing = standing;
  Tally(entry, 1);
}

void PackingStore::Share(CacheEntry& entry) {
  bytes_asked_for_ += entry.value.bytes + 1;
  entry.last_use = bytes_asked_for_;
  Tally(entry, -1);
  ++entry.shares;
  Tally(entry, 1);
}

void PackingStore::Unshare(CacheEntry& entry) {
  Tally(entry, -1);
  --entry.shares;
  Tally(entry, 1);
  DestroyIfUnused(entry);
}

void PackingStore::DestroyIfUnused(CacheEntry& entry) {
  if (entry.shares > 0 || entry.standing != kUnlisted) return;
  bytes_ -= entry.value.bytes;
  entry.value.destroy(entry.value.data);
  delete &entry;
}

void PackingStore::Evict(CacheEntry& entry) {
  CacheEntry** link = &buckets_[BucketOf(entry.owner)];
  while (*link != &entry) link = &(*link)->next;
  *link = entry.next;
  SetStanding(entry, kUnlisted);
  DestroyIfUnused(entry);
}

CacheEntry* PackingStore::Find(int32_t owner, const CacheKey& key) const {
  CacheEntry* entry = buckets_[BucketOf(owner)];
  while (entry != nullptr && (entry->owner != owner || entry->key != key)) entry = entry->next;
  return entry;
}

CacheEntry* PackingStore::Add(const Weights& weights, const CacheKey& key,
                              const CacheValue& value) {
  const int32_t owner = weights.owner;
  auto* entry = new CacheEntry{.owner = owner, .key = key, .value = value};
  if (entry == nullptr) {
    value.destroy(value.data);
    return nullptr;
  }
  bytes_ += value.bytes;
  const bool replaces =
      weights.handed_over && value.unpack != nullptr && ReplacementOf(owner) == nullptr;
  if (owner == 0 || !(replaces || value.bytes == 0 || HasRoomFor(value.bytes))) return entry;

  Evictable siblings;
  ForEachEntryOf(owner, [&](CacheEntry& sibling) { siblings.Consider(sibling); });
  if (value.bytes > 0 && siblings.count >= kEntriesPerOwner) Evict(*siblings.stalest);
  entry->next = std::exchange(buckets_[BucketOf(owner)], entry);
  SetStanding(*entry, replaces ? kReplacement : kListed);
  return entry;
}

bool PackingStore::HasRoomFor(int64_t bytes) {
  if (bytes > kBudgetBytes) return false;
  while (listed_bytes_ + bytes > kBudgetBytes) {
    CacheEntry* stalest = AllEvictable().stalest;
    if (stalest == nullptr || bytes_asked_for_ - stalest->last_use < kIdleBytes) {
      bytes_asked_for_ += bytes;
      return false;
    }
    Evict(*stalest);
  }
  return true;
}

const CacheEntry* PackingStore::ReplacementOf(int32_t owner) const {
  const CacheEntry* found = nullptr;
  ForEachEntryOf(owner, [&](const CacheEntry& entry) {
    if (entry.standing == kReplacement) found = &entry;
  });
  return found;
}

void PackingStore::EndReplacement(int32_t owner) {
  ForEachEntryOf(owner, [&](CacheEntry& entry) {
    if (entry.standing != kReplacement) return;
    HasRoomFor(entry.value.bytes) ? SetStanding(entry, kListed) : Evict(entry);
  });
}

void PackingStore::Forget(int32_t owner) {
  ForEachEntryOf(owner, [&](CacheEntry& entry) { Evict(entry); });
}

void PackingStore::Trim(int32_t owner) {
  ForEachEntryOf(owner, [&](CacheEntry& entry) {
    if (IsEvictable(entry)) Evict(entry);
  });
}

int64_t PackingStore::ReclaimableBytes() const { return AllEvictable().bytes; }

bool PackingStore::GiveWay() {
  CacheEntry* stalest = AllEvictable().stalest;
  if (stalest != nullptr) Evict(*stalest);
  return stalest != nullptr;
}

}  // namespace kernels
