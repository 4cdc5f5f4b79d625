// Rows too short to fill vectors are taken four at a time, each in a lane of its own.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

#include "cc/simd/loops.h"

namespace kernels::ops {

class FourRows {
 public:
  // With fewer than four `rows`, the spare lanes repeat the last.
  ALWAYS_INLINE FourRows(size_t first, size_t rows, size_t length) {
    simd::Unroll<simd::kLanes>([&](size_t lane) INLINE_LAMBDA {
      starts_[lane] = (first + std::min(lane, rows - 1)) * length;
    });
  }

  template <typename T>
  ALWAYS_INLINE simd::Vec<T> LoadColumn(const T* x, size_t column) const {
    x += column;
    return {x[starts_[0]], x[starts_[1]], x[starts_[2]], x[starts_[3]]};
  }

  template <typename T>
  ALWAYS_INLINE void StoreColumn(T* out, size_t column, simd::Vec<T> values) const {
    simd::Unroll<simd::kLanes>([&](size_t lane)
                                   INLINE_LAMBDA { out[starts_[lane] + column] = values[lane]; });
  }

 private:
  std::array<size_t, simd::kLanes> starts_;
};

// Calls `body(four, first, count)` for each group of up to four of `rows` adjacent rows.
template <typename Body>
ALWAYS_INLINE void ForEachFourRows(size_t rows, size_t length, const Body& body) {
  for (size_t first = 0; first < rows; first += simd::kLanes) {
    const size_t count = std::min<size_t>(simd::kLanes, rows - first);
    body(FourRows(first, count, length), first, count);
  }
}

}  // namespace kernels::ops
