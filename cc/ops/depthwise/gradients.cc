// Both gradients pair, for each tap, a run of output pixels with the input pixels that it read.
#include <algorithm>
#include <array>

#include "cc/ops/depthwise/depthwise.h"
#include "cc/ops/depthwise/planes.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

using simd::kLanes;
using simd::LoadFirst;
using simd::StoreFirst;
using Floats = simd::Vec<float>;

// `groups` groups of `length` values: side by side in `dy`, and `in_step` apart in the input row,
// whose channels have been repeated by the multiplier.
struct Run {
  size_t in_offset;
  size_t out_offset;
  size_t groups;
  size_t length;
  size_t in_step;
};

// Calls `visit(tap, run)` so that each column of the filter meets every pixel that it pairs.
template <typename Visit>
void ForEachRun(const WindowAxis& columns, const PixelGroup& group, const Visit& visit) {
  // Runs this long stay in the first-level cache while each vector of channels passes over them.
  constexpr size_t kRunLength = 2048;
  const size_t channels = group.channels;
  const size_t group_pixels = columns.stride == 1 ? group.pixels : 1;
  const size_t length = group_pixels * channels;
  const size_t most_groups = std::max<size_t>(kRunLength / length, 8);
  for (int32_t tap = columns.Taps(columns.out - 1).begin; tap < columns.Taps(0).end; ++tap) {
    for (Range left = columns.Outputs(tap); !left.empty();) {
      const size_t groups = std::min(left.size() / group_pixels, most_groups);
      const size_t pixels = groups > 0 ? groups * group_pixels : left.size();
      visit(tap, Run{.in_offset = columns.Input(left.begin, tap) * channels,
                     .out_offset = left.begin * channels,
                     .groups = std::max<size_t>(groups, 1),
                     .length = groups > 0 ? length : pixels * channels,
                     .in_step = columns.stride * length});
      left.begin += static_cast<int32_t>(pixels);
    }
  }
}

MICRO_KERNEL void AddWeighted(const Run run, const float* dy, const float* weights, float* row) {
  simd::ForEachVector(run.length, [&](size_t at, size_t lanes) INLINE_LAMBDA {
    const Floats weight = LoadFirst(weights + at, lanes);
    for (size_t i = 0; i < run.groups; ++i) {
      float* sum = row + run.in_offset + i * run.in_step + at;
      const Floats gradient = LoadFirst(dy + run.out_offset + i * run.length + at, lanes);
      StoreFirst(sum, simd::MulAdd(gradient, weight, LoadFirst(sum, lanes)), lanes);
    }
  });
}

MICRO_KERNEL void AddProducts(const Run run, const float* row, const float* dy, float* totals) {
  // Two loads for each multiply-add allow one a cycle, and each takes four.
  constexpr int32_t kSums = 4;
  simd::ForEachVector(run.length, [&](size_t at, size_t lanes) INLINE_LAMBDA {
    std::array<Floats, kSums> sums{};
    const auto add = [&](Floats& sum, size_t i) INLINE_LAMBDA {
      sum = simd::MulAdd(LoadFirst(row + run.in_offset + i * run.in_step + at, lanes),
                         LoadFirst(dy + run.out_offset + i * run.length + at, lanes), sum);
    };
    size_t i = 0;
    for (; i + kSums <= run.groups; i += kSums) {
      simd::Unroll<kSums>([&](auto k) INLINE_LAMBDA { add(sums[k], i + k); });
    }
    for (; i < run.groups; ++i) add(sums[0], i);
    const Floats sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    StoreFirst(totals + at, LoadFirst(totals + at, lanes) + sum, lanes);
  });
}

// The inverse of RepeatEach: sums each `times` neighbours.
MICRO_KERNEL void SumEach(const float* from, size_t count, size_t times, float* to) {
  for (size_t i = 0; i < count; ++i, from += times)
    to[i] = std::accumulate(from, from + times, 0.0F);
}

}  // namespace

Status DepthwiseInputGradient(const Depthwise& depthwise, const float* dy, const float* filter,
                              float* gradient) {
  const WindowAxis rows = depthwise.window.rows();
  const WindowAxis columns = depthwise.window.columns();
  const int64_t count = SaturatingProduct(depthwise.batch, depthwise.channels, rows.in, columns.in);
  if (count == 0 || depthwise.output_empty()) {
    simd::Fill(gradient, count, 0);
    return Status::kOk;
  }
  const Planes planes(depthwise);
  const PixelGroup group(planes.out_channels());
  const size_t length = planes.in_row_length();
  const bool multiplied = planes.multiplier > 1;
  Buffer<float> weights;
  ThreadScratch<float> wide_rows;
  RETURN_IF_ERROR(planes.RepeatForGroups(filter, planes.taps, weights));
  RETURN_IF_ERROR(wide_rows.Allocate(multiplied ? length : 0, planes.multiplier));

  const auto add_plane = [&](size_t plane, int32_t in_row, float* sums) {
    for (int32_t filter_row = 0; filter_row < rows.filter; ++filter_row) {
      const int32_t distance = in_row - rows.Input(0, filter_row);
      if (distance < 0) break;
      if (distance % rows.stride != 0 || distance / rows.stride >= rows.out) continue;
      const float* dy_row =
          dy + (plane * rows.out + distance / rows.stride) * planes.out_row_length();
      const size_t first_tap = plane % planes.filters * planes.taps + filter_row * columns.filter;
      ForEachRun(columns, group, [&](int32_t tap, const Run& run) {
        AddWeighted(run, dy_row, &weights[(first_tap + tap) * group.length()], sums);
      });
    }
  };
  const Cost row_cost =
      SaturatingProduct(planes.out_row_length(), planes.fan_out, planes.taps) / kLanes;
  ParallelFor(count / length, row_cost / rows.stride + length / kLanes,
              [&](size_t begin, size_t end, size_t thread) {
                for (size_t row = begin; row < end; ++row) {
                  float* sums = multiplied ? wide_rows.For(thread) : gradient + row * length;
                  simd::Fill(sums, length * planes.multiplier, 0);
                  for (int32_t i = 0; i < planes.fan_out; ++i) {
                    add_plane(row / rows.in * planes.fan_out + i, row % rows.in, sums);
                  }
                  if (multiplied) SumEach(sums, length, planes.multiplier, gradient + row * length);
                }
              });
  return Status::kOk;
}

// Sums a number of blocks of rows that only the shapes decide, then the blocks in order.
Status DepthwiseFilterGradient(const Depthwise& depthwise, const float* x, const float* dy,
                               float* gradient) {
  constexpr int32_t kMaxBlocks = 8;
  if (depthwise.filter_empty()) return Status::kOk;
  const WindowAxis rows = depthwise.window.rows();
  const WindowAxis columns = depthwise.window.columns();
  if (depthwise.output_empty() || rows.in == 0) {
    simd::Fill(gradient, static_cast<size_t>(depthwise.taps()) * depthwise.out_channels(), 0);
    return Status::kOk;
  }
  const Planes planes(depthwise);
  const PixelGroup group(planes.out_channels());
  const size_t length = planes.in_row_length();
  const bool multiplied = planes.multiplier > 1;
  const int32_t out_rows = depthwise.batch * rows.out;
  const int32_t blocks = std::min(out_rows, DivideRoundingUp(kMaxBlocks, planes.filters));
  Buffer<float> totals;
  ThreadScratch<float> wide_rows;
  RETURN_IF_ERROR(totals.Allocate(planes.filters, blocks, planes.taps, group.length()));
  RETURN_IF_ERROR(wide_rows.Allocate(multiplied ? length : 0, planes.multiplier));
  const size_t block_length = static_cast<size_t>(planes.taps) * group.length();

  const auto add_row = [&](size_t plane, int32_t out_row, float* block_totals, size_t thread) {
    const float* dy_row = dy + (plane * rows.out + out_row) * planes.out_row_length();
    const Range inside = rows.Taps(out_row);
    for (int32_t filter_row = inside.begin; filter_row < inside.end; ++filter_row) {
      const float* input = x + planes.InputOffset(plane) + rows.Input(out_row, filter_row) * length;
      if (multiplied) RepeatEach(input, length, planes.multiplier, wide_rows.For(thread));
      ForEachRun(columns, group, [&](int32_t tap, const Run& run) {
        AddProducts(
            run, multiplied ? wide_rows.For(thread) : input, dy_row,
            block_totals + static_cast<size_t>(filter_row * columns.filter + tap) * group.length());
      });
    }
  };
  const Cost block_cost =
      SaturatingProduct(out_rows / blocks, planes.out_row_length(), planes.taps) / kLanes;
  ParallelFor(planes.filters * blocks, block_cost, [&](size_t begin, size_t end, size_t thread) {
    for (size_t task = begin; task < end; ++task) {
      simd::Fill(&totals[task * block_length], block_length, 0);
      const Range share = Share(out_rows, task % blocks, blocks);
      for (int32_t row = share.begin; row < share.end; ++row) {
        add_row(row / rows.out * planes.filters + task / blocks, row % rows.out,
                &totals[task * block_length], thread);
      }
    }
  });

  const float* part = totals.data();
  simd::Fill(gradient, static_cast<size_t>(planes.taps) * depthwise.out_channels(), 0);
  for (int32_t task = 0; task < planes.filters * blocks; ++task) {
    for (int32_t tap = 0; tap < planes.taps; ++tap) {
      float* sums = gradient + planes.WeightsOffset(task / blocks, tap);
      for (int32_t pixel = 0; pixel < group.pixels; ++pixel, part += group.channels) {
        simd::Transform(group.channels, sums, [](Floats a, Floats b) { return a + b; }, sums, part);
      }
    }
  }
  return Status::kOk;
}

}  // namespace kernels::ops
