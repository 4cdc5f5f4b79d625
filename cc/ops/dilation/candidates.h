// What dilation and its gradients share: the sums of input and filter that compete for an output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "cc/ops/candidates.h"
#include "cc/ops/dilation/dilation.h"
#include "cc/ops/dilation/values.h"
#include "cc/ops/window/reduce_runs.h"
#include "cc/ops/window/reduce_taps.h"
#include "cc/ops/window/staged_rows.h"

namespace kernels::ops {

// An image one pixel wide is also a single row, which is long enough to fill vectors.
inline Dilation WithColumnAsRow(Dilation dilation) {
  Window& window = dilation.window;
  if (Window{.planes = window.columns}.is_planar()) std::swap(window.rows, window.columns);
  return dilation;
}

// The path of a filter that is not flat: Path::kWalkedDilation or Path::kStagedDilation.
Path PathForAnyFilter(const Dilation& dilation);

// The classes below feed the candidates of each output to a Choice, in row-major order:
//
//   using Out, State;
//   static constexpr int32_t kTile;                 as many States as fit the registers
//   static State Start();
//   static State Take(State, VectorOf<T> candidate, int32_t tap_index);
//   static VectorOf<Out> Finish(State);

// Chooses for one output row at a time, from staged rows.
template <typename T>
class StagedCandidates {
 public:
  using Slots = StagedRows<T>::Slots;

  static Cost RowCost(const Dilation& dilation) {
    return SaturatingProduct(dilation.out_row_length(), dilation.taps() + 2) / simd::kLanesOf<T>;
  }

  StagedCandidates(const Dilation& dilation, ScratchLayout& layout, int32_t threads)
      : dilation_(dilation),
        rows_(dilation.window, dilation.depth, 1, std::numeric_limits<T>::quiet_NaN()) {
    COUNT_PATH("dilation/staged");
    rows_.LayOutScratch(layout, threads);
    weights_ = layout.Add<T>(dilation.taps(), rows_.group().length());
    ceilings_ = layout.Add<T>(std::is_integral_v<T> ? rows_.row_length() : 0);
  }

  // Call it once in each run, before the parallel loop.
  void LoadFilter(const Arguments& arguments) const {
    const PixelGroup& group = rows_.group();
    for (size_t tap = 0; tap < static_cast<size_t>(dilation_.taps()); ++tap) {
      group.Repeat(arguments.input<T>(1) + tap * group.channels,
                   weights_.In(arguments.scratch) + tap * group.length());
    }
    if constexpr (std::is_integral_v<T>) {
      rows_.MarkInside(kHighest<T>, kLowest<T>, ceilings_.In(arguments.scratch));
    }
  }

  Slots EmptySlots(const Arguments& arguments, size_t thread) const {
    return rows_.EmptySlots(arguments.scratch, thread);
  }

  // `row` counts from the start of the batch.
  template <typename Choice>
  void Choose(const Arguments& arguments, size_t row, const Slots& slots, Choice::Out* out) const {
    const auto& [planes, rows, columns] = dilation_.window;
    const T* image = arguments.input<T>(0) + row / rows.out * dilation_.image_length();
    ReduceTaps(Reducer<Choice>{ceilings_.In(arguments.scratch)},
               rows_.TapsOf(image, row % rows.out, weights_.In(arguments.scratch), slots),
               rows_.group(), columns.out, out);
  }

 private:
  template <typename Choice>
  struct Reducer {
    using State = Choice::State;
    static constexpr int32_t kTile = Choice::kTile;

    State Start() const { return Choice::Start(); }
    ALWAYS_INLINE void Add(State& state, simd::VectorOf<T> input, simd::VectorOf<T> weights,
                           const Tap<T>& tap, size_t in_row) const {
      simd::VectorOf<T> sum = simd::Add(input, weights);
      // Padding must never win. As a float it is NaN, but no integer survives every addition,
      // so there a row caps the sums.
      if constexpr (std::is_integral_v<T>) {
        sum = simd::KeepLess(sum, simd::Load(ceilings + tap.offset + in_row));
      }
      state = Choice::Take(state, sum, tap.index);
    }
    auto Finish(State state, size_t, size_t) const { return Choice::Finish(state); }

    const T* ceilings;
  };

  Dilation dilation_;
  StagedRows<T> rows_;
  ScratchArray<T> weights_;
  ScratchArray<T> ceilings_;
};

// Chooses for the whole output at once, along whichever axis is long.
template <typename T>
class WalkedCandidates {
 public:
  WalkedCandidates(const Dilation& dilation, ScratchLayout& layout)
      : walk_(dilation.batch, dilation.depth, dilation.window, {.runs_are_pixels = true}, layout),
        depth_(dilation.depth),
        filter_length_(dilation.taps() * depth_),
        weights_(layout.Add<T>(int64_t{filter_length_} + simd::kLanes)) {
    COUNT_PATH("dilation/walked");
  }

  // Threaded.
  template <typename Choice>
  void Choose(const Arguments& arguments, Choice::Out* out) const {
    T* weights = weights_.In(arguments.scratch);
    simd::Copy(arguments.input<T>(1), filter_length_, weights);
    simd::Store(weights + filter_length_, 0);
    const Reducer<Choice> reducer{weights, depth_, Choice::Finish(Choice::Start())[0]};
    walk_.ForEachRuns(arguments.scratch, [&](const Runs& runs) {
      ReduceAcrossRuns(reducer, runs, arguments.input<T>(0), out);
    });
  }

 private:
  template <typename Choice>
  struct Reducer {
    using In = T;
    using Out = Choice::Out;
    using State = Choice::State;

    State Start() const { return Choice::Start(); }
    ALWAYS_INLINE State Take(State state, const Reading<T>& x) const {
      const simd::Vec<T> tap_weights = simd::Load(weights + x.tap_index * depth + x.in_run);
      return Choice::Take(state, simd::Add(x.values, tap_weights), x.tap_index);
    }
    simd::Vec<Out> Finish(State state, float /*share*/) const { return Choice::Finish(state); }

    const T* weights;
    size_t depth;
    Out empty;
  };

  WindowWalk walk_;
  size_t depth_;
  size_t filter_length_;
  // A copy of the filter from which a whole vector can be read at any tap.
  ScratchArray<T> weights_;
};

}  // namespace kernels::ops
