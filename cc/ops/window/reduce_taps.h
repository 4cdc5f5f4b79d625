// Folds the taps of staged rows into an output row. A Reducer holds the arithmetic:
//
//   static constexpr int32_t kTile;                 as many States as fit the registers
//   State Start() const;
//   void Add(State&, VectorOf<T> input, VectorOf<T> weights, const Tap<T>&, size_t in_row) const;
//   VectorOf<Out> Finish(State, size_t in_group, size_t lanes) const;
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/ops/window/staged_rows.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace internal {

// One vector from each of kGroups groups, which all meet the same vector of weights.
template <int32_t kGroups, typename Reducer, typename T, typename Out>
ALWAYS_INLINE void ReduceVectors(const Reducer& reducer, std::span<const Tap<T>> taps, size_t first,
                                 size_t in_group, size_t length, size_t lanes, Out* out) {
  const size_t at = first + in_group;
  std::array<typename Reducer::State, kGroups> states;
  states.fill(reducer.Start());
  for (const Tap<T>& tap : taps) {
    const simd::VectorOf<T> weights = simd::LoadFirst(tap.weights + in_group, lanes);
    const T* input = tap.input + at;
    simd::Unroll<kGroups>([&](auto g) INLINE_LAMBDA {
      reducer.Add(states[g], simd::Load(input + g * length), weights, tap, at + g * length);
    });
  }
  // All before the first store, after which whatever they load would have to be loaded again.
  std::array<simd::VectorOf<Out>, kGroups> results;
  simd::Unroll<kGroups>(
      [&](auto g) INLINE_LAMBDA { results[g] = reducer.Finish(states[g], in_group, lanes); });
  simd::Unroll<kGroups>(
      [&](auto g) INLINE_LAMBDA { simd::StoreFirst(out + at + g * length, results[g], lanes); });
}

// Covers a row of at least kGroups groups. The last tile, and the last vector of a group, overlap
// the ones before them. A group length known at compile time saves an addition for every load.
template <int32_t kGroups, size_t kLength, typename Reducer, typename T, typename Out>
MICRO_KERNEL void ReduceTiles(Reducer reducer, std::span<const Tap<T>> taps, size_t group_length,
                              size_t row_length, Out* out) {
  constexpr size_t kLanes = simd::kLanesOf<T>;
  const size_t length = kLength != 0 ? kLength : group_length;
  const size_t tile = kGroups * length;
  for (size_t first = 0; first < row_length; first += tile) {
    for (size_t in_group = 0; in_group < length; in_group += kLanes) {
      ReduceVectors<kGroups>(reducer, taps, std::min(first, row_length - tile),
                             std::min(in_group, length - kLanes), length, kLanes, out);
    }
  }
}

template <typename Reducer, typename T, typename Out>
MICRO_KERNEL void ReduceShortRow(Reducer reducer, std::span<const Tap<T>> taps, size_t length,
                                 size_t row_length, Out* out) {
  constexpr size_t kLanes = simd::kLanesOf<T>;
  for (size_t first = 0; first < row_length; first += length) {
    const size_t end = std::min(length, row_length - first);
    size_t in_group = 0;
    for (; in_group + kLanes <= end; in_group += kLanes) {
      ReduceVectors<1>(reducer, taps, first, in_group, length, kLanes, out);
    }
    if (in_group < end) {
      ReduceVectors<1>(reducer, taps, first, in_group, length, end - in_group, out);
    }
  }
}

}  // namespace internal

template <typename Reducer, typename T, typename Out>
void ReduceTaps(const Reducer& reducer, std::span<const Tap<T>> taps, const PixelGroup& group,
                int32_t pixels, Out* out) {
  const size_t length = group.length();
  const int32_t groups = pixels / group.pixels;
#ifdef __wasm_simd128__
  constexpr int32_t kTile = Reducer::kTile;
  constexpr size_t kOne = simd::kLanesOf<T>;
  const auto reduce = groups < kTile / 2   ? internal::ReduceShortRow<Reducer, T, Out>
                      : groups < kTile     ? internal::ReduceTiles<kTile / 2, 0, Reducer, T, Out>
                      : length == kOne     ? internal::ReduceTiles<kTile, kOne, Reducer, T, Out>
                      : length == 3 * kOne ? internal::ReduceTiles<kTile, 3 * kOne, Reducer, T, Out>
                                           : internal::ReduceTiles<kTile, 0, Reducer, T, Out>;
#else
  // A vector takes four registers, so three fit where eight did.
  constexpr int32_t kTile = Reducer::kTile * 3 / 8;
  const auto reduce = groups < kTile ? internal::ReduceShortRow<Reducer, T, Out>
                                     : internal::ReduceTiles<kTile, 0, Reducer, T, Out>;
#endif
  reduce(reducer, taps, length, static_cast<size_t>(pixels) * group.channels, out);
}

}  // namespace kernels::ops
