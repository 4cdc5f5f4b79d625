// What pooling does with the taps of a window. reduce_runs.h feeds them to it.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "cc/ops/window/reduce_runs.h"
#include "cc/simd/vec.h"

namespace kernels::ops::pool {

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
  State Take(State best, const Reading<T>& x) const { return simd::KeepGreater(best, x.values); }
  Vec<T> Finish(State best, float /*share*/) const { return best; }

  T empty = std::is_integral_v<T> ? 0 : kLowest<T>;
};

struct Mean {
  using In = float;
  using Out = float;
  using State = Vec<float>;

  State Start() const { return 0; }
  State Take(State sum, const Reading<float>& x) const { return sum + x.values; }
  Vec<float> Finish(State sum, float share) const { return sum * share; }

  float empty;
};

// Gives the position of the maximum, counted from `origin`.
template <typename T>
struct ArgMaximum {
  using In = T;
  using Out = int32_t;
  struct State {
    Vec<T> best;
    Vec<int32_t> position;
  };

  State Start() const { return {kLowest<T>, -1}; }
  State Take(State state, const Reading<T>& x) const {
    simd::Mask wins = (x.values > state.best) | ((x.values == state.best) & last_wins);
    // The lowest integer is an ordinary value, so the first tap must beat the start.
    if constexpr (std::is_integral_v<T>) wins |= state.position < 0;
    const Vec<int32_t> here = static_cast<int32_t>(x.address - origin) + Vec<int32_t>{0, 1, 2, 3};
    return {simd::KeepGreater(state.best, x.values), wins ? here : state.position};
  }
  Vec<int32_t> Finish(State state, float /*share*/) const { return state.position; }

  simd::Mask last_wins;
  const T* origin;
  int32_t empty = -1;
};

// Threaded.
template <typename Reducer>
void Pool(const WindowWalk& walk, const Reducer& reducer, const typename Reducer::In* x,
          typename Reducer::Out* out, std::byte* scratch) {
  walk.ForEachRuns(scratch, [&](const Runs& runs) {
    constexpr size_t kSpan = kTileVectors<Reducer> * simd::kLanes;
    const bool wastes_little =
        runs.length % kSpan == 0 || runs.length > 8 * kSpan || runs.count < 4;
    const bool along = runs.length >= kSpan && wastes_little && !runs.taps.empty();
    // A tile of one vector has no length to make use of.
    if constexpr (kTileVectors<Reducer> > 1) {
      if (along) return ReduceAlongRuns(reducer, runs, x, out);
    }
    ReduceAcrossRuns(reducer, runs, x, out);
  });
}

}  // namespace kernels::ops::pool
