// Copies input rows into a form in which every tap of a window is a plain, contiguous row.
//
// A staged row is padded at both ends and sorted by phase: the pixels that a tap reads for
// successive outputs, a stride apart in the image, lie side by side. A kernel then needs no case
// for borders, strides, dilations or few channels. Each thread keeps one window's worth of rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <type_traits>
#include <utility>

#include "cc/base/window.h"
#include "cc/ops/scratch.h"
#include "cc/ops/window/row_vectors.h"
#include "cc/simd/loops.h"

namespace kernels::ops {

template <typename T>
struct Tap {
  // What this tap reads for each value of the output row. A vector may be read past the end.
  const T* input;
  // The tap's weights, repeated to the length of a PixelGroup.
  const T* weights;
  // Where `input` is within its staged row.
  size_t offset;
  // The tap's place in the filter, in row-major order.
  int32_t index;
};

template <typename T>
class StagedRows {
 public:
  // Each of the input's `channels` is repeated `multiplier` times, which is 1 but for floats.
  // The output must not be empty.
  StagedRows(const Window& window, int32_t channels, int32_t multiplier, T padding)
      : rows_(window.rows),
        columns_(window.columns),
        channels_(channels),
        multiplier_(multiplier),
        padding_(padding),
        group_(channels * multiplier, simd::kLanesOf<T>),
        taps_{columns_.Taps(columns_.out - 1).begin, columns_.Taps(0).end},
        slots_(std::min(rows_.filter, DivideRoundingUp(rows_.in, rows_.dilation))) {
    DCHECK(window.is_planar() && window.out_pixels() > 0 && channels > 0 && multiplier > 0);
    // Taps that are `cycle_` apart read the same phase, `shift_` pixels apart.
    const int32_t common = std::gcd(columns_.stride, columns_.dilation);
    cycle_ = columns_.stride / common;
    shift_ = columns_.dilation / common;
    phases_ = std::min(cycle_, taps_.size());
    phase_pixels_ = columns_.out + std::max(taps_.size() - 1, 0) / cycle_ * shift_;
  }

  // `threads` is what ThreadsFor says of the loop over the output's rows.
  void LayOutScratch(ScratchLayout& layout, int32_t threads) {
    const int64_t length =
        SaturatingProduct(phases_, phase_pixels_, group_.channels) + simd::kLanesOf<T>;
    values_ = layout.AddPerThread<T>(threads, slots_, length);
    sources_ = layout.AddPerThread<const T*>(threads, slots_);
    tap_lists_ = layout.AddPerThread<Tap<T>>(threads, slots_, taps_.size());
    row_length_ = slots_ > 0 ? length : 0;
  }

  // One thread's part of the scratch.
  struct Slots {
    T* values;
    // The input row that each slot holds.
    const T** sources;
    Tap<T>* taps;
  };

  // Call it at the start of each task of the loop.
  Slots EmptySlots(std::byte* scratch, size_t thread) const {
    std::fill_n(sources_.In(scratch, thread), slots_, nullptr);
    return {values_.In(scratch, thread), sources_.In(scratch, thread),
            tap_lists_.In(scratch, thread)};
  }

  const PixelGroup& group() const { return group_; }
  int64_t row_length() const { return row_length_; }

  // Stages what `out_row` reads of `image`, and lists its taps in row-major order. Taps that see
  // only padding may be left out. `weights` holds a group's length for each tap of the filter.
  std::span<const Tap<T>> TapsOf(const T* image, int32_t out_row, const T* weights,
                                 const Slots& slots) const {
    Tap<T>* tap = slots.taps;
    const Range filter_rows = rows_.Taps(out_row);
    for (int32_t filter_row = filter_rows.begin; filter_row < filter_rows.end; ++filter_row) {
      const T* staged = Stage(image, rows_.Input(out_row, filter_row), slots);
      int32_t index = filter_row * columns_.filter + taps_.begin;
      for (int32_t i = 0, phase = 0, shift = 0; i < taps_.size(); ++i, ++index) {
        const size_t offset =
            (static_cast<size_t>(phase) * phase_pixels_ + shift) * group_.channels;
        *tap++ = {staged + offset, weights + static_cast<size_t>(index) * group_.length(), offset,
                  index};
        if (++phase == cycle_) {
          phase = 0;
          shift += shift_;
        }
      }
    }
    return {slots.taps, tap};
  }

  // Lays out a row as Stage does, with `inside` for every value of the image.
  void MarkInside(T inside, T outside, T* to) const {
    if (row_length_ == 0) return;
    LayOut(outside, to, [&](int32_t, size_t pixels, T* run) {
      simd::Fill(run, pixels * group_.channels, inside);
    });
  }

 private:
  const T* Stage(const T* image, int32_t row, const Slots& slots) const {
    const T* source = image + static_cast<size_t>(row) * columns_.in * channels_;
    const size_t slot = row / rows_.dilation % slots_;
    T* staged = slots.values + slot * static_cast<size_t>(row_length_);
    if (std::exchange(slots.sources[slot], source) != source) {
      LayOut(padding_, staged, [&](int32_t column, size_t pixels, T* run) {
        CopyPixels(source + column * channels_, pixels, run);
      });
    }
    return staged;
  }

  // Writes the padding, and calls `fill(first_column, pixels, run)` for the rest of each phase.
  template <typename FillRun>
  void LayOut(T padding, T* to, const FillRun& fill) const {
    WindowAxis staged_axis = columns_;
    staged_axis.out = phase_pixels_;
    const size_t channels = group_.channels;
    for (int32_t tap = taps_.begin; tap < taps_.begin + phases_; ++tap) {
      const Range inside = staged_axis.Outputs(tap);
      simd::Fill(to, inside.begin * channels, padding);
      if (!inside.empty()) {
        fill(staged_axis.Input(inside.begin, tap), inside.size(), to + inside.begin * channels);
      }
      simd::Fill(to + inside.end * channels, (phase_pixels_ - inside.end) * channels, padding);
      to += phase_pixels_ * channels;
    }
    simd::Fill(to, simd::kLanesOf<T>, padding);
  }

  MICRO_KERNEL void CopyPixels(const T* from, size_t pixels, T* to) const {
    const size_t channels = channels_;
    const size_t step = columns_.stride * channels;
    if constexpr (std::is_same_v<T, float>) {
      if (multiplier_ > 1) {
        if (columns_.stride == 1) return RepeatEach(from, pixels * channels, multiplier_, to);
        for (size_t i = 0; i < pixels; ++i) {
          RepeatEach(from + i * step, channels, multiplier_, to + i * group_.channels);
        }
        return;
      }
    }
    if (columns_.stride == 1) {
      simd::Copy(from, pixels * channels, to);
    } else if (channels == 1) {
      for (size_t i = 0; i < pixels; ++i) to[i] = from[i * step];
    } else {
      for (size_t i = 0; i < pixels; ++i) simd::Copy(from + i * step, channels, to + i * channels);
    }
  }

  WindowAxis rows_;
  WindowAxis columns_;
  int32_t channels_;
  int32_t multiplier_;
  T padding_;
  PixelGroup group_;
  // The filter's columns that can fall inside the image.
  Range taps_;
  int32_t slots_;
  int32_t cycle_;
  int32_t shift_;
  int32_t phases_;
  int32_t phase_pixels_;
  int64_t row_length_ = 0;

  ScratchArray<T> values_;
  ScratchArray<const T*> sources_;
  ScratchArray<Tap<T>> tap_lists_;
};

}  // namespace kernels::ops
