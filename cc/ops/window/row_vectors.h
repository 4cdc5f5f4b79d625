// How a row of pixels is cut into vectors, so that few channels fill them as well as many do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>

#include "cc/simd/bytes.h"
#include "cc/simd/loops.h"

namespace kernels::ops {

// A row is a run of groups, each of a few whole pixels. Values that go by the channel, such as a
// filter's, are repeated to the length of a group, and then line up with every group's vectors.
struct PixelGroup {
  explicit PixelGroup(int32_t channels, int32_t lanes = simd::kLanes)
      : channels(channels),
        // From four vectors on, a partly used last one wastes less than longer groups would.
        pixels(channels >= 4 * lanes ? 1 : lanes / std::gcd(channels, lanes)) {}

  int32_t length() const { return pixels * channels; }

  // Repeats one value for each channel to the length of a group.
  template <typename T>
  void Repeat(const T* per_channel, T* out) const {
    for (int32_t i = 0; i < pixels; ++i) simd::Copy(per_channel, channels, out + i * channels);
  }

  int32_t channels;
  int32_t pixels;
};

// Writes each of `count` values `times` times: a depthwise convolution's channel multiplier.
template <typename T>
MICRO_KERNEL void RepeatEach(const T* from, size_t count, size_t times, T* to) {
  size_t i = 0;
  if (times == 2) {
    for (; i + simd::kLanes <= count; i += simd::kLanes) {
      const simd::Vec<T> values = simd::Load(from + i);
      simd::Store(to + 2 * i, simd::Shuffle<0, 0, 1, 1>(values, values));
      simd::Store(to + 2 * i + simd::kLanes, simd::Shuffle<2, 2, 3, 3>(values, values));
    }
  } else if (times <= simd::kLanes) {
    // Each store spills into the place of the next value, which then overwrites it.
    for (; i + simd::kLanes <= count; ++i) simd::Store(to + i * times, simd::Splat(from[i]));
  }
  for (; i < count; ++i) simd::Fill(to + i * times, times, from[i]);
}

}  // namespace kernels::ops
