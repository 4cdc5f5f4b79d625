// What pooling does with the taps of a window, and the micro-kernel that feeds them to it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <type_traits>

#include "cc/simd/loops.h"
#include "cc/simd/vec.h"

namespace kernels::ops::pool {

using simd::kLanes;
using simd::Vec;

template <typename T>
constexpr T kLowest = std::numeric_limits<T>::has_infinity ? -std::numeric_limits<T>::infinity()
                                                           : std::numeric_limits<T>::lowest();

template <typename T>
struct Maximum {
  using In = T;
  using Out = T;
  using State = Vec<T>;

  State Start() const { return kLowest<T>; }
  State Take(State best, Vec<T> x, const T* /*from*/) const { return simd::KeepGreater(best, x); }
  Vec<T> Finish(State best, float /*share*/) const { return best; }

  T empty = std::is_integral_v<T> ? 0 : kLowest<T>;
};

struct Mean {
  using In = float;
  using Out = float;
  using State = Vec<float>;

  State Start() const { return 0; }
  State Take(State sum, Vec<float> x, const float* /*from*/) const { return sum + x; }
  Vec<float> Finish(State sum, float share) const { return sum * share; }

  float empty;
};

template <typename T>
struct ArgMaximum {
  using In = T;
  using Out = int32_t;
  struct State {
    Vec<T> best;
    Vec<int32_t> position;
  };

  State Start() const { return {kLowest<T>, -1}; }
  State Take(State state, Vec<T> x, const T* from) const {
    simd::Mask wins = (x > state.best) | ((x == state.best) & last_wins);
    // The lowest integer is an ordinary value, so the first tap must beat the start.
    if constexpr (std::is_integral_v<T>) wins |= state.position < 0;
    const Vec<int32_t> here = static_cast<int32_t>(from - origin) + Vec<int32_t>{0, 1, 2, 3};
    return {simd::KeepGreater(state.best, x), wins ? here : state.position};
  }
  Vec<int32_t> Finish(State state, float /*share*/) const { return state.position; }

  simd::Mask last_wins;
  const T* origin = nullptr;
  int32_t empty = -1;
};

template <typename Reducer>
using Taps = std::span<const typename Reducer::In* const>;

template <int32_t kVectors, typename Reducer>
ALWAYS_INLINE void ReduceTile(const Reducer& reducer, Taps<Reducer> taps, size_t offset,
                              size_t lanes, float share, typename Reducer::Out* out) {
  std::array<typename Reducer::State, kVectors> states;
  simd::Unroll<kVectors>([&](auto i) INLINE_LAMBDA { states[i] = reducer.Start(); });
  auto tap = taps.begin();
#pragma clang loop unroll(disable)
  do {
    const auto* first = *tap + offset;
    simd::Unroll<kVectors>([&](auto i) INLINE_LAMBDA {
      const auto* from = first + i * kLanes;
      states[i] = reducer.Take(states[i], simd::LoadFirst(from, lanes), from);
    });
  } while (++tap != taps.end());
  simd::Unroll<kVectors>([&](auto i) INLINE_LAMBDA {
    simd::StoreFirst(out + i * kLanes, reducer.Finish(states[i], share), lanes);
  });
}

// Covers a run of at least one vector from `done` on, with tiles that halve in size. The last tile
// may overlap the one before it by a few lanes.
template <int32_t kVectors, typename Reducer>
ALWAYS_INLINE void ReduceTiles(const Reducer& reducer, Taps<Reducer> taps, size_t start,
                               size_t done, size_t length, float share,
                               typename Reducer::Out* out) {
  constexpr size_t kSpan = kVectors * kLanes;
  for (; length >= kSpan && done + kSpan < length + kLanes; done += kSpan) {
    const size_t at = std::min(done, length - kSpan);
    ReduceTile<kVectors>(reducer, taps, start + at, kLanes, share, out + at);
  }
  if constexpr (kVectors > 1) {
    ReduceTiles<kVectors / 2>(reducer, taps, start, done, length, share, out);
  }
}

// Runs of elements, each `step` further into the input than the last, and adjacent in the output.
struct Runs {
  size_t count;
  size_t length;
  size_t step;
};

// out[run][i] = the reduction of tap[run * step + i] over one or more taps. Only runs shorter
// than a vector go lane by lane.
template <typename Reducer>
MICRO_KERNEL void ReduceRuns(const Reducer reducer, Taps<Reducer> taps, Runs runs,
                             typename Reducer::Out* out) {
  // Eight registers of state share the cost of fetching a tap's address, and hide each latency.
  constexpr int32_t kTile = 8 * sizeof(Vec<float>) / sizeof(typename Reducer::State);
  const float share = 1.0F / static_cast<float>(taps.size());
  const size_t length = runs.length;
  for (size_t run = 0; run < runs.count; ++run, out += length) {
    const size_t start = run * runs.step;
    if (length < kLanes) {
      ReduceTile<1>(reducer, taps, start, length, share, out);
    } else {
      ReduceTiles<kTile>(reducer, taps, start, 0, length, share, out);
    }
  }
}

}  // namespace kernels::ops::pool
