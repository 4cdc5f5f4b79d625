// A maximum or a mean over a box is one along each axis in turn, which takes time in the sum of the
// window's sides instead of their product, and keeps the sums of a large window accurate.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cc/ops/pool/pool.h"
#include "cc/ops/window/window_walk.h"

namespace kernels::ops::pool {

// One pass over the whole window, or where that costs more, one for each axis from the innermost.
class Passes {
 public:
  Passes(const Pooling& pooling, WindowWalk::Options options, ScratchLayout& layout);

  int32_t count() const { return count_; }
  const WindowWalk& operator[](int32_t pass) const { return walks_[pass]; }

  // The tensor between `pass` and the next.
  template <typename T>
  T* After(int32_t pass, std::byte* scratch) const {
    static_assert(sizeof(T) == kElementBytes);
    return reinterpret_cast<T*>(between_[pass].In(scratch));
  }

 private:
  static constexpr size_t kElementBytes = 4;

  std::array<WindowWalk, 3> walks_;
  std::array<ScratchArray<std::byte>, 2> between_;
  int32_t count_ = 0;
};

}  // namespace kernels::ops::pool
