#include "cc/ops/window/window_walk.h"

#include <algorithm>

#include "cc/base/check.h"
#include "cc/base/loop_nest.h"
#include "cc/simd/vec.h"

namespace kernels::ops {
namespace {

// The values that a tile reads, counted once for each tap. That is enough to repay listing the taps
// of its boxes, and little enough for the boxes to find each other's inputs in the cache.
constexpr int64_t kTileReads = 1 << 18;

// Calls `visit(outputs, taps)` for each stretch of `range` whose outputs have the same taps.
template <typename Visit>
void ForEachStretch(const WindowAxis& axis, Range interior, Range range, const Visit& visit) {
  for (int32_t begin = range.begin, end; begin < range.end; begin = end) {
    const bool is_inside = interior.contains(begin);
    end = is_inside ? std::min(interior.end, range.end) : begin + 1;
    visit(Range{begin, end}, is_inside ? Range{0, axis.filter} : axis.Taps(begin));
  }
}

}  // namespace

WindowWalk::WindowWalk(int32_t batch, int32_t channels, const Window& window, Options options,
                       ScratchLayout& layout)
    : axes_{WindowAxis{batch, batch, 1, 1, 1, 0}, window.planes, window.rows, window.columns},
      in_count_(channels),
      channels_(channels),
      runs_are_pixels_(options.runs_are_pixels),
      split_axis_(kAxes - 1) {
  DCHECK(batch > 0 && channels > 0 && window.out_pixels() > 0);
  const int64_t taps =
      SaturatingProduct(MostTaps(window.planes), MostTaps(window.rows), MostTaps(window.columns));
  // Starting and storing a result cost about as much as two taps.
  const int64_t reads_per_output = SaturatingProduct(taps + 2, options.cost_per_tap);
  const size_t tile_outputs = std::max<int64_t>(kTileReads / reads_per_output, 1);
  size_t out_count = channels;
  for (int32_t axis = kAxes - 1; axis >= 0; --axis) {
    if (axis > 0) interiors_[axis] = axes_[axis].Interior();
    in_strides_[axis] = in_count_;
    out_strides_[axis] = out_count;
    if (out_count <= tile_outputs) split_axis_ = axis;
    in_count_ *= axes_[axis].in;
    out_count *= axes_[axis].out;
  }

  const int32_t extent = axes_[split_axis_].out;
  const size_t step = out_strides_[split_axis_];
  parts_ = DivideRoundingUp<int32_t>(extent, std::max<size_t>(tile_outputs / step, 1));
  part_size_ = DivideRoundingUp(extent, parts_);
  tiles_ = out_count / step / extent * parts_;
  tiles_per_task_ = options.scatters && split_axis_ > 0
                        ? tiles_ / batch
                        : DivideRoundingUp(tiles_, options.max_tasks);
  tasks_ = DivideRoundingUp(tiles_, tiles_per_task_);
  task_cost_ =
      SaturatingProduct(out_count / tasks_, reads_per_output) / std::min(channels, simd::kLanes);
  tap_lists_ = layout.AddPerThread<BoxTap>(threads(), taps);
}

void WindowWalk::ForEachRuns(std::byte* scratch, FunctionRef<void(const Runs&)> visit) const {
  ParallelFor(tasks_, task_cost_, [&](size_t begin, size_t end, size_t thread) {
    for (size_t tile = begin * tiles_per_task_; tile < std::min(end * tiles_per_task_, tiles_);
         ++tile) {
      WalkTile(OutputsOfTile(tile),
               {tile / tiles_per_task_, thread, tap_lists_.In(scratch, thread), visit});
    }
  });
}

WindowWalk::Ranges WindowWalk::OutputsOfTile(size_t tile) const {
  Ranges outputs;
  for (int32_t axis = kAxes - 1; axis >= 0; --axis) {
    const int32_t extent = axes_[axis].out;
    outputs[axis] = {0, extent};
    if (axis > split_axis_ || extent == 1) continue;
    const int32_t parts = axis == split_axis_ ? parts_ : extent;
    const int32_t size = axis == split_axis_ ? part_size_ : 1;
    const auto begin = static_cast<int32_t>(tile % parts) * size;
    outputs[axis] = {begin, begin + std::min(size, extent - begin)};
    tile /= parts;
  }
  return outputs;
}

void WindowWalk::WalkTile(const Ranges& tile, const Worker& worker) const {
  ForEachStretch(axes_[1], interiors_[1], tile[1], [&](Range planes, Range plane_taps) {
    ForEachStretch(axes_[2], interiors_[2], tile[2], [&](Range rows, Range row_taps) {
      ForEachStretch(axes_[3], interiors_[3], tile[3], [&](Range columns, Range column_taps) {
        WalkBox({tile[0], planes, rows, columns}, {Range{0, 1}, plane_taps, row_taps, column_taps},
                worker);
      });
    });
  });
}

void WindowWalk::WalkBox(const Ranges& outputs, const Ranges& taps, const Worker& worker) const {
  const auto& [task, thread, list, visit] = worker;
  const auto tap_offset = [&](int32_t axis, int32_t tap) {
    return (tap - taps[axis].begin) * axes_[axis].dilation * in_strides_[axis];
  };
  BoxTap* next = list;
  const bool has_taps = std::ranges::none_of(taps, &Range::empty);
  for (int32_t plane = taps[1].begin; has_taps && plane < taps[1].end; ++plane) {
    for (int32_t row = taps[2].begin; row < taps[2].end; ++row) {
      const size_t offset = tap_offset(1, plane) + tap_offset(2, row);
      const uint32_t index =
          (static_cast<uint32_t>(plane) * axes_[2].filter + row) * axes_[3].filter;
#pragma clang loop vectorize(disable) unroll(disable)
      for (int32_t column = taps[3].begin; column < taps[3].end; ++column) {
        *next++ = {offset + tap_offset(3, column), index + column};
      }
    }
  }

  Runs runs{.taps = {list, next},
            .length = 1,
            .count = 1,
            .in_count = in_count_,
            .task = task,
            .thread = thread};
  LoopNest<2> nest;
  if (!runs_are_pixels_) nest.AddOuterAxis(channels_, {1, 1});
  for (int32_t axis = kAxes - 1; axis >= 0; --axis) {
    const auto out_step = static_cast<ptrdiff_t>(out_strides_[axis]);
    const auto in_step = static_cast<ptrdiff_t>(axes_[axis].stride * in_strides_[axis]);
    nest.AddOuterAxis(outputs[axis].size(), {has_taps ? in_step : out_step, out_step});
    runs.out += outputs[axis].begin * out_strides_[axis];
    if (!has_taps) continue;
    runs.in += axes_[axis].Input(outputs[axis].begin, taps[axis].begin) * in_strides_[axis];
  }

  int32_t first_axis = 0;
  if (runs_are_pixels_) {
    runs.length = channels_;
  } else if (nest.axis(0).strides == LoopNest<2>::Offsets{1, 1}) {
    runs.length = nest.axis(first_axis++).extent;
  }
  // Outer axes jump about in memory, so an inner one will do once it repays a visit.
  const auto is_long_enough = [&] { return runs.count >= 8 && runs.count * runs.length >= 512; };
  int32_t longest = first_axis;
  for (int32_t i = first_axis; i < nest.rank() && !is_long_enough(); ++i) {
    const auto& [extent, strides] = nest.axis(i);
    if (static_cast<size_t>(extent) <= runs.count) continue;
    longest = i;
    runs.count = extent;
    runs.in_step = strides[0];
    runs.out_step = strides[1];
  }
  LoopNest<2> rest;
  for (int32_t i = first_axis; i < nest.rank(); ++i) {
    if (i != longest) rest.AddOuterAxis(nest.axis(i).extent, nest.axis(i).strides);
  }
  if (rest.count() == 1) return visit(runs);
  rest.ForEach(0, rest.count(), [&](const LoopNest<2>::Offsets& offsets) {
    Runs moved = runs;
    moved.in += offsets[0];
    moved.out += offsets[1];
    visit(moved);
  });
}

}  // namespace kernels::ops
