// Every allocation of the module, counted. None may happen inside a parallel loop.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cc/base/arithmetic.h"
#include "cc/base/status.h"

namespace kernels {

// Returns uninitialised memory, aligned for vectors, or null with the message for
// Status::kOutOfMemory recorded.
void* Allocate(int64_t bytes);
void Free(void* memory);

// A base for objects that live in the counted heap. `new` gives null when that is full.
struct HeapObject {
  static void* operator new(size_t bytes) noexcept;
  static void operator delete(void* memory) { Free(memory); }
};

// An owned, uninitialised array.
template <typename T>
class Buffer {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept : data_(other.Release()) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    return *this;
  }
  ~Buffer() { Free(static_cast<void*>(data_)); }

  // Replaces the array with one of as many elements as the factors multiply to.
  template <typename... Factors>
  Status Allocate(Factors... factors) {
    Free(static_cast<void*>(data_));
    data_ = static_cast<T*>(kernels::Allocate(SaturatingProduct(sizeof(T), factors...)));
    return data_ != nullptr ? Status::kOk : Status::kOutOfMemory;
  }

  T* data() const { return data_; }
  T& operator[](size_t index) const { return data_[index]; }
  T* Release() { return std::exchange(data_, nullptr); }

 private:
  T* data_ = nullptr;
};

}  // namespace kernels
