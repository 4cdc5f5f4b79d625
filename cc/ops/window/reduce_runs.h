// The micro-kernels that fold the taps of a WindowWalk's runs. A Reducer holds the arithmetic:
//
//   using In, Out, State;
//   State Start() const;
//   State Take(State, const Reading<In>&) const;
//   Vec<Out> Finish(State, float share) const;      `share` is one over the number of taps
//   Out empty;                                      the result of a window without taps
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/ops/window/window_walk.h"
#include "cc/simd/loops.h"

namespace kernels::ops {

// What one tap holds for a vector of outputs.
template <typename T>
struct Reading {
  simd::Vec<T> values;
  const T* address;
  uint32_t tap_index;
  // Where the vector is within its run.
  size_t in_run;
};

namespace internal {

// kVectors vectors of outputs, a step apart on each side.
struct VectorTile {
  size_t in_step;
  size_t out_step;
  size_t in_run;
  size_t loaded_lanes = simd::kLanes;
  size_t stored_lanes = simd::kLanes;
};

template <int32_t kVectors, typename Reducer>
ALWAYS_INLINE void ReduceTile(const Reducer& reducer, std::span<const BoxTap> taps, float share,
                              VectorTile tile, const typename Reducer::In* x,
                              typename Reducer::Out* out) {
  std::array<typename Reducer::State, kVectors> states;
  simd::Unroll<kVectors>([&](auto i) INLINE_LAMBDA { states[i] = reducer.Start(); });
  auto tap = taps.begin();
#pragma clang loop unroll(disable)
  do {
    const auto* first = x + tap->offset;
    simd::Unroll<kVectors>([&](auto i) INLINE_LAMBDA {
      const auto* from = first + i * tile.in_step;
      states[i] = reducer.Take(
          states[i], {simd::LoadFirst(from, tile.loaded_lanes), from, tap->index, tile.in_run});
    });
  } while (++tap != taps.end());
  simd::Unroll<kVectors>([&](auto i) INLINE_LAMBDA {
    simd::StoreFirst(out + i * tile.out_step, reducer.Finish(states[i], share), tile.stored_lanes);
  });
}

// Covers a run from `done` on, with tiles that halve in size. The last tile may overlap the one
// before it by a few lanes.
template <int32_t kVectors, typename Reducer>
ALWAYS_INLINE void ReduceRestOfRun(const Reducer& reducer, std::span<const BoxTap> taps,
                                   float share, size_t done, size_t length,
                                   const typename Reducer::In* x, typename Reducer::Out* out) {
  constexpr size_t kSpan = kVectors * simd::kLanes;
  for (; length >= kSpan && done + kSpan < length + simd::kLanes; done += kSpan) {
    const size_t at = std::min(done, length - kSpan);
    ReduceTile<kVectors>(reducer, taps, share, {simd::kLanes, simd::kLanes, 0}, x + at, out + at);
  }
  if constexpr (kVectors > 1) {
    ReduceRestOfRun<kVectors / 2>(reducer, taps, share, done, length, x, out);
  }
}

}  // namespace internal

// For runs of at least a vector, and a reducer that has no use for `in_run`.
template <typename Reducer>
MICRO_KERNEL void ReduceAlongRuns(const Reducer reducer, const Runs runs,
                                  const typename Reducer::In* x, typename Reducer::Out* out) {
  // Eight registers of state share the cost of fetching a tap's offset, and hide each latency.
  constexpr int32_t kTile = 8 * sizeof(simd::Vec<float>) / sizeof(typename Reducer::State);
  const float share = 1.0F / static_cast<float>(runs.taps.size());
  x += runs.in;
  out += runs.out;
  for (size_t run = 0; run < runs.count; ++run) {
    internal::ReduceRestOfRun<kTile>(reducer, runs.taps, share, 0, runs.length,
                                     x + run * runs.in_step, out + run * runs.out_step);
  }
}

// Takes a vector from each of four runs, which suits runs too short to fill a tile by themselves.
template <typename Reducer>
MICRO_KERNEL void ReduceAcrossRuns(const Reducer reducer, const Runs runs,
                                   const typename Reducer::In* x, typename Reducer::Out* out) {
  constexpr size_t kTile = 4;
  const auto [taps, first_in, first_out, length, count, in_step, out_step, in_count] = runs;
  x += first_in;
  out += first_out;
  if (taps.empty()) {
    for (size_t run = 0; run < count; ++run)
      simd::Fill(out + run * out_step, length, reducer.empty);
    return;
  }
  const float share = 1.0F / static_cast<float>(taps.size());
  const size_t lanes = std::min<size_t>(length, simd::kLanes);
  // A run shorter than a vector loads a whole one all the same, unless that leaves the input.
  const size_t reach = first_in + taps.back().offset + simd::kLanes;
  size_t tiled = count;
  while (tiled > 0 && reach + (tiled - 1) * in_step > in_count) --tiled;
  if (tiled < kTile) tiled = 0;

  for (size_t done = 0; done < length; done += simd::kLanes) {
    const size_t at = std::min(done, length - lanes);
    for (size_t next = 0; next < tiled; next += kTile) {
      const size_t run = std::min(next, tiled - kTile);
      internal::ReduceTile<kTile>(reducer, taps, share,
                                  {in_step, out_step, at, simd::kLanes, lanes},
                                  x + run * in_step + at, out + run * out_step + at);
    }
    for (size_t run = tiled; run < count; ++run) {
      internal::ReduceTile<1>(reducer, taps, share, {0, 0, at, lanes, lanes},
                              x + run * in_step + at, out + run * out_step + at);
    }
  }
}

}  // namespace kernels::ops
