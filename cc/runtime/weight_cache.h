// The one cache of what operators make from weights, such as packed copies. It keeps what fits its
// budget, and forgets an entry when its weights are written or disposed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cc/base/function_ref.h"
#include "cc/base/status.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/weights.h"

namespace kernels {

// Everything besides the weights' values that affects what is made from them.
struct CacheKey {
  // Tells the makers apart: the address of a string constant that names the format.
  const char* format;
  std::array<int32_t, 20> parameters;

  bool operator==(const CacheKey&) const = default;
};

struct CacheValue {
  void* data = nullptr;
  // 0 for a mere note on the weights, which is always kept.
  size_t bytes = 0;
  void (*destroy)(void*) = Free;
  // Set where the form holds all the values, and so can replace weights that were handed over.
  void (*unpack)(const CacheKey& key, const void* data, void* values) = nullptr;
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

  // Takes a share in the entry for constant `weights` and `key`, if there is one.
  bool Find(const Weights& weights, const CacheKey& key);

  // Finds the entry, or has `make` create it from the plain values. One that the cache has no room
  // for is this share's own.
  Status Acquire(const Weights& weights, const CacheKey& key,
                 FunctionRef<Status(const void* values, CacheValue&)> make);

  // The same for an array of `count` elements, which `pack` fills.
  template <typename T>
  Status AcquireArray(const Weights& weights, const CacheKey& key, int64_t count,
                      std::type_identity_t<FunctionRef<void(const T* values, T* packed)>> pack) {
    return Acquire(weights, key, [&](const void* values, CacheValue& value) {
      Buffer<T> packed;
      RETURN_IF_ERROR(packed.Allocate(count));
      pack(static_cast<const T*>(values), packed.data());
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

}  // namespace kernels
