// The memory that an operator needs only while it runs. The operator lays its arrays out when it is
// prepared, and whoever runs it brings one block for all of them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/arithmetic.h"
#include "cc/base/check.h"

namespace kernels::ops {

// The place of an uninitialised array within the block, or of one such array for each thread.
template <typename T>
struct ScratchArray {
  T* In(std::byte* scratch, size_t thread = 0) const {
    DCHECK(thread < threads);
    return reinterpret_cast<T*>(scratch + offset + thread * stride);
  }

  size_t offset = 0;
  size_t stride = 0;
  size_t threads = 1;
};

class ScratchLayout {
 public:
  // Adds an array of as many elements as the factors multiply to.
  template <typename T, typename... Factors>
  ScratchArray<T> Add(Factors... factors) {
    return AddPerThread<T>(1, factors...);
  }

  // `threads` is what ThreadsFor says of the loop that uses the arrays.
  template <typename T, typename... Factors>
  ScratchArray<T> AddPerThread(int32_t threads, Factors... factors) {
    const ScratchArray<std::byte> array =
        AddBytes(threads, SaturatingProduct(sizeof(T), factors...));
    return {array.offset, array.stride, array.threads};
  }

  // Makes room for another layout of so many bytes, which uses the same block at other times.
  void Share(int64_t bytes) { AddBytes(1, bytes > bytes_ ? bytes - bytes_ : 0); }

  // It may be beyond any heap. The block is then refused, and the operator never runs.
  int64_t bytes() const { return bytes_; }

 private:
  ScratchArray<std::byte> AddBytes(int32_t threads, int64_t bytes);

  int64_t bytes_ = 0;
};

}  // namespace kernels::ops
