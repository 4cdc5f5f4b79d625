// The one cache of what operators make from weights: packed copies and XNNPACK operators. It keeps
// what fits its budget, and forgets an entry when its weights are written or disposed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "cc/base/function_ref.h"
#include "cc/base/status.h"
#include "cc/runtime/memory.h"

namespace kernels {

// What an operator knows of its weights when it is prepared.
struct Weights {
  // Null where the values vary from run to run, so that nothing can be made of them beforehand.
  const void* data = nullptr;
  // The number under which the cache keeps what is made of them. With 0 it keeps nothing.
  int32_t owner = 0;
};

// Everything besides the weights' values that affects what is made from them.
struct CacheKey {
  // Tells the makers apart: the address of a string constant that names the format.
  const char* format;
  std::array<int32_t, 20> parameters;

  bool operator==(const CacheKey&) const = default;
};

struct CacheValue {
  void* data = nullptr;
  size_t bytes = 0;
  void (*destroy)(void*) = Free;
};

struct CacheEntry;

// A share in an entry. It keeps the value alive, whatever becomes of the cache or of the weights.
class CachedPacking {
 public:
  CachedPacking() = default;
  CachedPacking(CachedPacking&& other) noexcept { *this = std::move(other); }
  CachedPacking& operator=(CachedPacking&& other) noexcept {
    std::swap(entry_, other.entry_);
    std::swap(data_, other.data_);
    return *this;
  }
  ~CachedPacking();

  // Takes a share in the entry for `owner` and `key`, if there is one.
  bool Find(int32_t owner, const CacheKey& key);

  // Finds the entry, or has `make` create it. One that the cache has no room for is this share's
  // own.
  Status Acquire(int32_t owner, const CacheKey& key, FunctionRef<Status(CacheValue&)> make);

  // The same for an array of `count` elements, which `pack` fills.
  template <typename T>
  Status AcquireArray(int32_t owner, const CacheKey& key, int64_t count,
                      std::type_identity_t<FunctionRef<void(T*)>> pack) {
    return Acquire(owner, key, [&](CacheValue& value) {
      Buffer<T> packed;
      RETURN_IF_ERROR(packed.Allocate(count));
      pack(packed.data());
      value = {.data = packed.Release(), .bytes = static_cast<size_t>(count) * sizeof(T)};
      return Status::kOk;
    });
  }

  template <typename T>
  T* get() const {
    return static_cast<T*>(data_);
  }

 private:
  void Share(CacheEntry& entry);

  CacheEntry* entry_ = nullptr;
  void* data_ = nullptr;
};

// Whether a new entry of this size would be kept. Where not, it would be made again at every call,
// so an operator does better with a path that needs a smaller copy or none.
bool CacheHasRoomFor(int64_t bytes);

void ForgetPackedWeights(int32_t owner);

// Drops the entries of `owner` in which nobody has a share.
void TrimPackedWeights(int32_t owner);

}  // namespace kernels
