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

#ifdef __wasm_simd128__
constexpr size_t kRegisterBytes = sizeof(simd::Vec<float>);
#else
constexpr size_t kRegisterBytes = sizeof(float);
#endif

// Eight registers of state share the cost of fetching a tap's offset, and hide each latency.
template <typename Reducer>
constexpr int32_t kTileVectors = 8 * kRegisterBytes / sizeof(typename Reducer::State);

namespace internal {

// Where a tile is, and how much of each vector it uses.
struct TilePlace {
  size_t run;
  size_t in_run;
  size_t loaded_lanes = simd::kLanes;
  size_t stored_lanes = simd::kLanes;
};

// Makes kVectors adjacent vectors of each of kRuns runs.
template <int32_t kRuns, int32_t kVectors, typename Reducer>
ALWAYS_INLINE void ReduceTile(const Reducer& reducer, const Runs& runs, float share,
                              TilePlace place, const typename Reducer::In* x,
                              typename Reducer::Out* out) {
  x += runs.in + place.run * runs.in_step + place.in_run;
  out += runs.out + place.run * runs.out_step + place.in_run;
  std::array<typename Reducer::State, kRuns * kVectors> states;
  simd::Unroll<kRuns * kVectors>([&](auto i) INLINE_LAMBDA { states[i] = reducer.Start(); });
  auto tap = runs.taps.begin();
#pragma clang loop unroll(disable)
  do {
    simd::Unroll<kRuns * kVectors>([&](auto i) INLINE_LAMBDA {
      constexpr size_t kAhead = i % kVectors * simd::kLanes;
      const auto* from = x + tap->offset + i / kVectors * runs.in_step + kAhead;
      states[i] = reducer.Take(states[i], {simd::LoadFirst(from, place.loaded_lanes), from,
                                           tap->index, place.in_run + kAhead});
    });
  } while (++tap != runs.taps.end());
  simd::Unroll<kRuns * kVectors>([&](auto i) INLINE_LAMBDA {
    simd::StoreFirst(out + i / kVectors * runs.out_step + i % kVectors * simd::kLanes,
                     reducer.Finish(states[i], share), place.stored_lanes);
  });
}

}  // namespace internal

// For runs that have taps, and are at least a tile long. The last tile overlaps the one before it.
template <typename Reducer>
MICRO_KERNEL void ReduceAlongRuns(const Reducer reducer, const Runs runs,
                                  const typename Reducer::In* x, typename Reducer::Out* out) {
  constexpr size_t kSpan = kTileVectors<Reducer> * simd::kLanes;
  const float share = 1.0F / static_cast<float>(runs.taps.size());
  for (size_t run = 0; run < runs.count; ++run) {
    for (size_t done = 0; done < runs.length; done += kSpan) {
      internal::ReduceTile<1, kTileVectors<Reducer>>(
          reducer, runs, share, {run, std::min(done, runs.length - kSpan)}, x, out);
    }
  }
}

// For any runs. A tile takes a little of each of several, so their length wastes less than a
// vector.
template <typename Reducer>
MICRO_KERNEL void ReduceAcrossRuns(const Reducer reducer, const Runs runs,
                                   const typename Reducer::In* x, typename Reducer::Out* out) {
  using internal::ReduceTile;
  using simd::kLanes;
  constexpr size_t kRuns = std::min(kTileVectors<Reducer>, 4);
  constexpr size_t kVectors = kTileVectors<Reducer> / kRuns;
  const size_t length = runs.length;
  if (runs.taps.empty()) {
    for (size_t run = 0; run < runs.count; ++run) {
      simd::Fill(out + runs.out + run * runs.out_step, length, reducer.empty);
    }
    return;
  }
  const float share = 1.0F / static_cast<float>(runs.taps.size());
  const size_t lanes = std::min<size_t>(length, kLanes);
  // A run shorter than a vector loads a whole one all the same, unless that leaves the input.
  const size_t reach = runs.in + runs.taps.back().offset + kLanes;
  size_t tiled = runs.count;
  while (tiled > 0 && reach + (tiled - 1) * runs.in_step > runs.in_count) --tiled;
  if (tiled < kRuns) tiled = 0;

  for (size_t next = 0; next < tiled; next += kRuns) {
    const size_t run = std::min(next, tiled - kRuns);
    size_t done = 0;
    if constexpr (kVectors > 1) {
      constexpr size_t kSpan = kVectors * kLanes;
      for (; length >= kSpan && done + kLanes < length; done += kSpan) {
        ReduceTile<kRuns, kVectors>(reducer, runs, share, {run, std::min(done, length - kSpan)}, x,
                                    out);
      }
    }
    for (; done < length; done += kLanes) {
      ReduceTile<kRuns, 1>(reducer, runs, share,
                           {run, std::min(done, length - lanes), kLanes, lanes}, x, out);
    }
  }
  for (size_t run = tiled; run < runs.count; ++run) {
    for (size_t done = 0; done < length; done += kLanes) {
      ReduceTile<1, 1>(reducer, runs, share, {run, std::min(done, length - lanes), lanes, lanes}, x,
                       out);
    }
  }
}

}  // namespace kernels::ops
