// What dilation and its gradients share: the sums of input and filter that compete for an output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "cc/ops/dilation/dilation.h"
#include "cc/ops/window/staged_rows.h"

namespace kernels::ops {

template <typename T>
constexpr T kLowest = std::numeric_limits<T>::lowest();

// Adds input and filter so that padding never wins.
template <typename T>
struct CandidateSum {
  ALWAYS_INLINE simd::Vec<T> operator()(simd::Vec<T> input, simd::Vec<T> weights, const Tap<T>& tap,
                                        size_t in_row) const {
    const simd::Vec<T> sum = simd::Add(input, weights);
    // Float padding is NaN. No integer survives a wrapping addition, so there a row caps the sums.
    if constexpr (std::is_floating_point_v<T>) return sum;
    return simd::KeepLess(sum, simd::Load(ceilings + tap.offset + in_row));
  }

  const T* ceilings;
};

template <typename T>
class Candidates {
 public:
  explicit Candidates(const Dilation<T>& dilation)
      : dilation_(dilation),
        rows_(dilation.window, dilation.depth, 1, std::numeric_limits<T>::quiet_NaN()) {}

  Status Prepare() {
    const PixelGroup& group = rows_.group();
    RETURN_IF_ERROR(rows_.Allocate());
    RETURN_IF_ERROR(weights_.Allocate(dilation_.taps(), group.length()));
    for (size_t tap = 0; tap < static_cast<size_t>(dilation_.taps()); ++tap) {
      group.Repeat(dilation_.filter + tap * group.channels, &weights_[tap * group.length()]);
    }
    if constexpr (std::is_integral_v<T>) {
      RETURN_IF_ERROR(ceilings_.Allocate(rows_.row_length()));
      rows_.MarkInside(std::numeric_limits<T>::max(), kLowest<T>, ceilings_.data());
    }
    return Status::kOk;
  }

  const PixelGroup& group() const { return rows_.group(); }
  CandidateSum<T> sum() const { return {ceilings_.data()}; }
  Cost row_cost() const {
    return SaturatingProduct(dilation_.out_row_length(), dilation_.taps() + 2) / simd::kLanes;
  }

  std::span<const Tap<T>> TapsOf(size_t image, int32_t out_row, size_t thread) const {
    return rows_.TapsOf(dilation_.image(image), out_row, weights_.data(), thread);
  }

 private:
  const Dilation<T>& dilation_;
  StagedRows<T> rows_;
  Buffer<T> weights_;
  Buffer<T> ceilings_;
};

}  // namespace kernels::ops
