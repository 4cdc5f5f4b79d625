// Visits the outputs of a sliding window in an order that suits any shape.
//
// Outputs whose windows have the same taps inside the input form a box: the interior is one, and so
// is each edge and corner. A box lists its taps once, and is then walked along a long axis,
// which may be the batch. So a thin image, or a large batch of tiny ones, gives long loops too.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/base/function_ref.h"
#include "cc/base/window.h"
#include "cc/ops/scratch.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {

struct BoxTap {
  // In elements, from the box's first tap.
  size_t offset;
  // The tap's place in the filter, in row-major order. It wraps round beyond 2^32 taps.
  uint32_t index;
};

// `count` runs of `length` adjacent outputs. Output `out + run * out_step + i` has the inputs
// `in + run * in_step + i + tap.offset`.
struct Runs {
  // In row-major order. Empty where the windows hold only padding.
  std::span<const BoxTap> taps;
  size_t in;
  size_t out;
  size_t length;
  size_t count;
  size_t in_step;
  size_t out_step;
  // The size of the whole input.
  size_t in_count;
  // Which task visits them. Its runs come in a fixed order, on one thread.
  size_t task;
  size_t thread;
};

// For tensors of [batch, planes, rows, columns, channels].
class WindowWalk {
 public:
  struct Options {
    // Keeps each run to one pixel, so that a place in it is a channel.
    bool runs_are_pixels = false;
    // Has one thread visit all of an entry of the batch, in a fixed order, so that the visitor may
    // add to the windows' inputs.
    bool scatters = false;
    // In vector operations, for a visitor that does more than one for each tap of an output.
    int64_t cost_per_tap = 1;
    // For a visitor that keeps something for each task.
    size_t max_tasks = SIZE_MAX;
  };

  WindowWalk() = default;
  // The output must not be empty.
  WindowWalk(int32_t batch, int32_t channels, const Window& window, Options options,
             ScratchLayout& layout);

  // Threaded. The runs cover each output once.
  void ForEachRuns(std::byte* scratch, FunctionRef<void(const Runs&)> visit) const;

  size_t in_count() const { return in_count_; }
  // Follows from the shapes alone.
  size_t tasks() const { return tasks_; }
  int32_t threads() const { return ThreadsFor(tasks_, task_cost_); }

 private:
  // The batch, planes, rows and columns.
  static constexpr int32_t kAxes = 4;
  using Ranges = std::array<Range, kAxes>;

  struct Worker {
    size_t task;
    size_t thread;
    BoxTap* list;
    FunctionRef<void(const Runs&)> visit;
  };

  Ranges OutputsOfTile(size_t tile) const;
  void WalkTile(const Ranges& tile, const Worker& worker) const;
  void WalkBox(const Ranges& outputs, const Ranges& taps, const Worker& worker) const;

  std::array<WindowAxis, kAxes> axes_;
  Ranges interiors_;
  std::array<size_t, kAxes> in_strides_;
  std::array<size_t, kAxes> out_strides_;
  size_t in_count_;
  int32_t channels_;
  bool runs_are_pixels_;
  // A tile is one of `parts_` parts of `split_axis_`, with all of each axis inside that.
  int32_t split_axis_;
  int32_t parts_;
  int32_t part_size_;
  size_t tiles_;
  size_t tasks_;
  size_t tiles_per_task_;
  Cost task_cost_;
  ScratchArray<BoxTap> tap_lists_;
};

// The most taps of one window that can be inside the input.
inline int32_t MostTaps(const WindowAxis& axis) { return std::min(axis.filter, axis.in); }

}  // namespace kernels::ops
