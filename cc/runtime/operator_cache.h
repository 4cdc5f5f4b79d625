// The one cache of what kernels prepare from weights: packed copies and XNNPACK operators.
// It is bounded in bytes, and forgets an entry when its weights are written or disposed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cc/base/function_ref.h"
#include "cc/base/status.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/tensor.h"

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
  size_t bytes = 0;
  void (*destroy)(void*) = Free;
};

struct CacheEntry;

// Holds an entry for the length of a call, during which nothing evicts it.
class CacheLease {
 public:
  CacheLease() = default;
  CacheLease(const CacheLease&) = delete;
  CacheLease& operator=(const CacheLease&) = delete;
  ~CacheLease();

  // Finds the entry for `weights` and `key`, or has `make` create it.
  Status Acquire(const Tensor& weights, const CacheKey& key, FunctionRef<Status(CacheValue&)> make);

  // The same for an array of `count` floats, which `pack` fills.
  Status AcquirePacked(const Tensor& weights, const CacheKey& key, int64_t count,
                       FunctionRef<void(float*)> pack);

  template <typename T>
  T* get() const {
    return static_cast<T*>(data_);
  }

 private:
  CacheEntry* entry_ = nullptr;
  void* data_ = nullptr;
};

void ForgetCached(const Tensor& weights);

// Drops every entry that is not leased. Returns whether there was one.
bool EmptyCache();

}  // namespace kernels
