// Both gradients pair, for each tap, a run of output pixels with the input pixels that it read.
#include <algorithm>
#include <array>

#include "cc/ops/depthwise/depthwise.h"
#include "cc/ops/depthwise/planes.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

using simd::Cursor;
using simd::kLanes;
using simd::LoadFirst;
using simd::StoreFirst;
using simd::Unroll;
using Floats = simd::Vec<float>;

// `groups` groups of `length` values: side by side in `dy`, and `in_step` apart in the input row,
// whose channels have been repeated by the multiplier.
struct PixelRun {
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
      visit(tap, PixelRun{.in_offset = columns.Input(left.begin, tap) * channels,
                          .out_offset = left.begin * channels,
                          .groups = std::max<size_t>(groups, 1),
                          .length = groups > 0 ? length : pixels * channels,
                          .in_step = columns.stride * length});
      left.begin += static_cast<int32_t>(pixels);
    }
  }
}

// Calls `body(vectors, at, lanes)` for tiles that cover a group. Four vectors make a cache line,
// and share the arithmetic on addresses. `vectors` is a compile-time constant.
template <typename Body>
ALWAYS_INLINE void ForEachTile(size_t length, const Body& body) {
  constexpr size_t kWide = 4;
  size_t done = 0;
  for (; done + kWide * kLanes <= length; done += kWide * kLanes) {
    body(std::integral_constant<size_t, kWide>(), done, size_t{kLanes});
  }
  simd::ForEachVector(length - done, [&](size_t at, size_t lanes) INLINE_LAMBDA {
    body(std::integral_constant<size_t, 1>(), done + at, lanes);
  });
}

MICRO_KERNEL void AddWeighted(const PixelRun run, const float* dy, const float* weights,
                              float* row) {
  ForEachTile(run.length, [&](auto vectors, size_t at, size_t lanes) INLINE_LAMBDA {
    std::array<Floats, vectors> tile;
    Unroll<vectors>([&](size_t i)
                        INLINE_LAMBDA { tile[i] = LoadFirst(weights + at + i * kLanes, lanes); });
    Cursor<float> sums(row, run.in_offset + at, run.in_step);
    Cursor<const float> gradients(dy, run.out_offset + at, run.length);
#pragma nounroll
    for (size_t left = run.groups; left > 0; --left) {
      float* sum = sums.Next();
      const float* gradient = gradients.Next();
      Unroll<vectors>([&](size_t i) INLINE_LAMBDA {
        const Floats term = LoadFirst(gradient + i * kLanes, lanes);
        float* to = sum + i * kLanes;
        StoreFirst(to, simd::MulAdd(term, tile[i], LoadFirst(to, lanes)), lanes);
      });
    }
  });
}

MICRO_KERNEL void AddProducts(const PixelRun run, const float* row, const float* dy,
                              float* totals) {
  ForEachTile(run.length, [&](auto vectors, size_t at, size_t lanes) INLINE_LAMBDA {
    std::array<Floats, vectors> sums{};
    Cursor<const float> inputs(row, run.in_offset + at, run.in_step);
    Cursor<const float> gradients(dy, run.out_offset + at, run.length);
#pragma nounroll
    for (size_t left = run.groups; left > 0; --left) {
      const float* input = inputs.Next();
      const float* gradient = gradients.Next();
      Unroll<vectors>([&](size_t i) INLINE_LAMBDA {
        sums[i] = simd::MulAdd(LoadFirst(input + i * kLanes, lanes),
                               LoadFirst(gradient + i * kLanes, lanes), sums[i]);
      });
    }
    Unroll<vectors>([&](size_t i) INLINE_LAMBDA {
      float* total = totals + at + i * kLanes;
      StoreFirst(total, LoadFirst(total, lanes) + sums[i], lanes);
    });
  });
}

// The inverse of RepeatEach: sums each `times` neighbours.
MICRO_KERNEL void SumEach(const float* from, size_t count, size_t times, float* to) {
  for (size_t i = 0; i < count; ++i, from += times)
    to[i] = std::accumulate(from, from + times, 0.0F);
}

OperatorPtr PrepareZeros(int64_t count) {
  return MakeOperator(
      [count](const Arguments& arguments) { simd::Fill(arguments.output(), count, 0); });
}

// Each row of the input collects its own sums.
class InputGradient final : public Operator {
 public:
  explicit InputGradient(const Depthwise& depthwise) : planes_(depthwise) {}

  Status Prepare(Weights filter) {
    const size_t length = planes_.in_row_length();
    rows_ = planes_.count / planes_.fan_out * planes_.window.rows.in;
    row_cost_ = SaturatingProduct(planes_.out_row_length(), planes_.fan_out, planes_.taps) /
                    kLanes / planes_.window.rows.stride +
                length / kLanes;
    wide_row_ = scratch().AddPerThread<float>(
        ThreadsFor(rows_, row_cost_), planes_.multiplier > 1 ? length : 0, planes_.multiplier);
    return filter_.Prepare(planes_, filter, scratch());
  }

  bool ReadsWeights() const override { return filter_.varies(); }

  void Run(const Arguments& arguments) const override {
    const float* weights = filter_.Get(planes_, arguments);
    const size_t length = planes_.in_row_length();
    const size_t height = planes_.window.rows.in;
    const bool multiplied = planes_.multiplier > 1;
    ParallelFor(rows_, row_cost_, [&](size_t begin, size_t end, size_t thread) {
      for (size_t row = begin; row < end; ++row) {
        float* gradient = arguments.output() + row * length;
        float* sums = multiplied ? wide_row_.In(arguments.scratch, thread) : gradient;
        simd::Fill(sums, length * planes_.multiplier, 0);
        for (int32_t i = 0; i < planes_.fan_out; ++i) {
          AddPlane(arguments.input(), weights, row / height * planes_.fan_out + i, row % height,
                   sums);
        }
        if (multiplied) SumEach(sums, length, planes_.multiplier, gradient);
      }
    });
  }

 private:
  void AddPlane(const float* dy, const float* weights, size_t plane, int32_t in_row,
                float* sums) const {
    const WindowAxis& rows = planes_.window.rows;
    const WindowAxis& columns = planes_.window.columns;
    const PixelGroup group = planes_.group();
    for (int32_t filter_row = 0; filter_row < rows.filter; ++filter_row) {
      const int32_t distance = in_row - rows.Input(0, filter_row);
      if (distance < 0) break;
      if (distance % rows.stride != 0 || distance / rows.stride >= rows.out) continue;
      const float* dy_row =
          dy + (plane * rows.out + distance / rows.stride) * planes_.out_row_length();
      const size_t first_tap = plane % planes_.filters * planes_.taps + filter_row * columns.filter;
      ForEachRun(columns, group, [&](int32_t tap, const PixelRun& run) {
        AddWeighted(run, dy_row, weights + (first_tap + tap) * group.length(), sums);
      });
    }
  }

  Planes planes_;
  size_t rows_;
  Cost row_cost_;
  RepeatedFilter filter_;
  // The sums of a row, before those of each channel's multiples are added up.
  ScratchArray<float> wide_row_;
};

// Sums a number of blocks of rows that only the shapes decide, then the blocks in order.
class FilterGradient final : public Operator {
 public:
  explicit FilterGradient(const Depthwise& depthwise) : planes_(depthwise) {
    constexpr int32_t kMaxBlocks = 8;
    out_rows_ = depthwise.batch * planes_.window.rows.out;
    blocks_ = std::min(out_rows_, DivideRoundingUp(kMaxBlocks, planes_.filters));
    block_cost_ =
        SaturatingProduct(out_rows_ / blocks_, planes_.out_row_length(), planes_.taps) / kLanes;
    totals_ = scratch().Add<float>(tasks(), planes_.taps, planes_.group().length());
    wide_row_ = scratch().AddPerThread<float>(ThreadsFor(tasks(), block_cost_),
                                              planes_.multiplier > 1 ? planes_.in_row_length() : 0,
                                              planes_.multiplier);
  }

  void Run(const Arguments& arguments) const override {
    const PixelGroup group = planes_.group();
    const int32_t height = planes_.window.rows.out;
    const size_t block_length = static_cast<size_t>(planes_.taps) * group.length();
    ParallelFor(tasks(), block_cost_, [&](size_t begin, size_t end, size_t thread) {
      for (size_t task = begin; task < end; ++task) {
        float* totals = totals_.In(arguments.scratch) + task * block_length;
        simd::Fill(totals, block_length, 0);
        const Range share = Share(out_rows_, task % blocks_, blocks_);
        for (int32_t row = share.begin; row < share.end; ++row) {
          AddRow(arguments, thread, row / height * planes_.filters + task / blocks_, row % height,
                 totals);
        }
      }
    });

    const float* part = totals_.In(arguments.scratch);
    simd::Fill(arguments.output(), planes_.WeightsOffset(0, planes_.taps), 0);
    for (int32_t task = 0; task < tasks(); ++task) {
      for (int32_t tap = 0; tap < planes_.taps; ++tap) {
        float* sums = arguments.output() + planes_.WeightsOffset(task / blocks_, tap);
        for (int32_t pixel = 0; pixel < group.pixels; ++pixel, part += group.channels) {
          simd::Transform(
              group.channels, sums, [](Floats a, Floats b) { return a + b; }, sums, part);
        }
      }
    }
  }

 private:
  int32_t tasks() const { return planes_.filters * blocks_; }

  void AddRow(const Arguments& arguments, size_t thread, size_t plane, int32_t out_row,
              float* totals) const {
    const WindowAxis& rows = planes_.window.rows;
    const WindowAxis& columns = planes_.window.columns;
    const PixelGroup group = planes_.group();
    const size_t length = planes_.in_row_length();
    const float* dy = arguments.input(1) + (plane * rows.out + out_row) * planes_.out_row_length();
    const Range inside = rows.Taps(out_row);
    for (int32_t filter_row = inside.begin; filter_row < inside.end; ++filter_row) {
      const float* input =
          arguments.input() + planes_.InputOffset(plane) + rows.Input(out_row, filter_row) * length;
      if (planes_.multiplier > 1) {
        float* repeated = wide_row_.In(arguments.scratch, thread);
        RepeatEach(std::exchange(input, repeated), length, planes_.multiplier, repeated);
      }
      ForEachRun(columns, group, [&](size_t tap, const PixelRun& run) {
        AddProducts(run, input, dy, totals + (filter_row * columns.filter + tap) * group.length());
      });
    }
  }

  Planes planes_;
  int32_t out_rows_;
  int32_t blocks_;
  Cost block_cost_;
  ScratchArray<float> totals_;
  // An input row, with each channel repeated by the multiplier.
  ScratchArray<float> wide_row_;
};

}  // namespace

OperatorPtr PrepareDepthwiseInputGradient(const Depthwise& depthwise, Weights filter) {
  const int64_t count =
      SaturatingProduct(depthwise.batch, depthwise.channels, depthwise.window.in_pixels());
  if (count == 0 || depthwise.output_empty()) return PrepareZeros(count);
  std::unique_ptr<InputGradient> gradient(new InputGradient(depthwise));
  if (gradient == nullptr || gradient->Prepare(filter) != Status::kOk) return nullptr;
  return gradient;
}

OperatorPtr PrepareDepthwiseFilterGradient(const Depthwise& depthwise) {
  if (depthwise.output_empty() || depthwise.window.in_pixels() == 0) {
    return PrepareZeros(
        SaturatingProduct(depthwise.channels, depthwise.multiplier, depthwise.window.taps()));
  }
  return OperatorPtr(new FilterGradient(depthwise));
}

}  // namespace kernels::ops
