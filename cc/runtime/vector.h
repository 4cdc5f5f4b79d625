#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "cc/base/check.h"
#include "cc/base/status.h"
#include "cc/runtime/memory.h"

namespace kernels {

// A growable array in the counted heap. Unlike std::vector, it reports when that is full.
template <typename T>
class Vector {
 public:
  Vector() = default;
  Vector(Vector&& other) noexcept { *this = std::move(other); }
  Vector& operator=(Vector&& other) noexcept {
    std::swap(storage_, other.storage_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Vector() { Truncate(0); }

  Status Append(T item) {
    if (size_ == capacity_) RETURN_IF_ERROR(Reserve(2 * size_ + 1));
    std::construct_at(begin() + size_++, std::move(item));
    return Status::kOk;
  }

  Status Assign(std::span<const T> items) {
    Truncate(0);
    RETURN_IF_ERROR(Reserve(items.size()));
    size_ = std::uninitialized_copy(items.begin(), items.end(), begin()) - begin();
    return Status::kOk;
  }

  Status Assign(size_t count, const T& item) {
    Truncate(0);
    RETURN_IF_ERROR(Reserve(count));
    size_ = std::uninitialized_fill_n(begin(), count, item) - begin();
    return Status::kOk;
  }

  [[gnu::noinline]] Status Reserve(size_t capacity) {
    if (capacity <= capacity_) return Status::kOk;
    Buffer<std::byte> grown;
    RETURN_IF_ERROR(grown.Allocate(capacity, sizeof(T)));  // NOLINT(bugprone-sizeof-expression)
    std::uninitialized_move(begin(), end(), reinterpret_cast<T*>(grown.data()));
    std::destroy(begin(), end());
    storage_ = std::move(grown);
    capacity_ = capacity;
    return Status::kOk;
  }

  void Truncate(size_t size) {
    DCHECK(size <= size_);
    std::destroy(begin() + size, end());
    size_ = size;
  }

  template <typename Predicate>
  void EraseIf(const Predicate& unwanted) {
    Truncate(std::remove_if(begin(), end(), unwanted) - begin());
  }

  size_t size() const { return size_; }
  int64_t bytes() const { return capacity_ * sizeof(T); }  // NOLINT(bugprone-sizeof-expression)
  bool empty() const { return size_ == 0; }
  T* begin() const { return reinterpret_cast<T*>(storage_.data()); }
  T* end() const { return begin() + size_; }
  T& back() const { return (*this)[size_ - 1]; }
  T& operator[](size_t index) const {
    DCHECK(index < size_);
    return begin()[index];
  }

 private:
  Buffer<std::byte> storage_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace kernels
