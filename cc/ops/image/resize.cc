#include "cc/ops/image/resize.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "cc/ops/image/resampler.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

using image::Sample;
using simd::kLanes;
using Integers = simd::Vec<int32_t>;

// Positions are fractions of integers. In floating point, one that falls on a pixel could come out
// just short of it, and take the pixel before. Up to kLanes more samples may be overwritten.
MICRO_KERNEL void SampleAxis(const Resizing& resizing, int32_t in, uint32_t stride,
                             std::span<Sample> samples) {
  const auto out = static_cast<int64_t>(samples.size());
  const int64_t corner = resizing.align_corners && out > 1 ? 1 : 0;
  const int64_t in_span = in - corner;
  const int64_t out_span = out - corner;
  const int64_t denominator = 2 * out_span;
  const bool bilinear = resizing.method == Interpolation::kBilinear;
  int64_t first = 0;
  if (resizing.half_pixel_centers) first += bilinear ? in_span - out_span : in_span;
  // Between aligned corners, the nearest pixel is found by rounding instead of truncating.
  if (resizing.align_corners && !bilinear) first += out_span;

  // A position is `whole + rest / denominator`. Stepping it spares a slow division for each sample.
  // The samples fit the heap, so twice the denominator fits 32 bits.
  Integers whole;
  Integers rest;
#pragma nounroll
  for (int32_t lane = 0; lane < kLanes; ++lane) {
    const int64_t position = first + denominator + 2 * in_span * lane;
    whole[lane] = static_cast<int32_t>(position / denominator - 1);
    rest[lane] = static_cast<int32_t>(position % denominator);
  }
  const Integers whole_step = static_cast<int32_t>(kLanes * in_span / out_span);
  const Integers rest_step = static_cast<int32_t>(2 * (kLanes * in_span % out_span));
  const Integers one = static_cast<int32_t>(denominator);
  const Integers step = static_cast<int32_t>(stride);
  const Integers last = in - 1;
  const Integers last_with_next = bilinear ? in - 1 : 0;
  for (size_t i = 0; i < samples.size(); i += kLanes) {
    const simd::Mask between = (rest > 0) & (whole >= 0) & (whole < last_with_next);
    const Integers low =
        simd::Multiply(simd::KeepLess(simd::KeepGreater(whole, Integers(0)), last), step);
    const Integers high = low + (step & between);
    const Integers weight =
        simd::BitCast<int32_t>(simd::Convert<float>(rest) / simd::Convert<float>(one)) & between;
    std::array<Integers, kLanes> fields = {low, high, weight, weight};
    simd::Transpose(fields[0], fields[1], fields[2], fields[3]);
    // Each store spills into the next sample, which then overwrites it.
    simd::Unroll<kLanes>([&](size_t lane) INLINE_LAMBDA {
      simd::Store(reinterpret_cast<int32_t*>(samples.data() + i + lane), fields[lane]);
    });
    rest += rest_step;
    const simd::Mask carries = rest >= one;
    rest -= one & carries;
    whole = simd::Add(whole, simd::Subtract(whole_step, carries));
  }
}

// Where in an input image each output row and column lies.
struct Grid {
  Status Make(const Resizing& resizing) {
    sizes = resizing.sizes;
    DCHECK(SaturatingProduct(sizes.batch, sizes.channels, sizes.in_h, sizes.in_w, sizes.out_h,
                             sizes.out_w) > 0);
    // A thin image whose columns stay where they are is also a single row, whose pixels are its
    // rows. That is quicker to walk. Both flags at once would move the nearest pixel.
    constexpr size_t kThinRow = 32;
    const bool shifts = resizing.align_corners && resizing.half_pixel_centers;
    if (sizes.in_w == sizes.out_w && (sizes.in_w == 1 || (sizes.in_row() < kThinRow && !shifts))) {
      sizes.channels *= sizes.in_w;
      sizes.in_w = std::exchange(sizes.in_h, 1);
      sizes.out_w = std::exchange(sizes.out_h, 1);
    }
    RETURN_IF_ERROR(storage.Allocate(int64_t{sizes.out_h} + sizes.out_w + kLanes));
    rows = {storage.data(), static_cast<size_t>(sizes.out_h)};
    columns = {storage.data() + sizes.out_h, static_cast<size_t>(sizes.out_w)};
    SampleAxis(resizing, sizes.in_h, sizes.in_row(), rows);
    SampleAxis(resizing, sizes.in_w, sizes.channels, columns);
    return Status::kOk;
  }

  Resampling sizes;
  Buffer<Sample> storage;
  std::span<Sample> rows;
  std::span<Sample> columns;
};

template <typename In, typename Out>
OperatorPtr PrepareResizeOf(const Resizing& resizing) {
  Grid grid;
  if (grid.Make(resizing) != Status::kOk) return nullptr;
  const Resampling sizes = grid.sizes;
  const Interpolation method = resizing.method;
  const size_t rows = sizes.batch * sizes.out_h;
  const Cost cost = Cost{sizes.out_row()} / 2 + 2 * Cost{sizes.out_w};
  const bool reuses_rows = image::ReusesRows(sizes.in_h, sizes.out_h, sizes.out_row());
  if (reuses_rows) {
    COUNT_PATH("resize/reused rows");
  } else {
    COUNT_PATH("resize/direct");
  }
  ScratchLayout layout;
  const auto kept_rows = layout.AddPerThread<Out>(
      ThreadsFor(rows, cost), reuses_rows && method == Interpolation::kBilinear ? 2 : 0,
      sizes.out_row());
  return MakeOperator(layout, [=, grid = std::move(grid)](const Arguments& arguments) {
    ParallelFor(rows, cost, [&](size_t begin, size_t end, size_t thread) {
      const size_t in_size = sizes.in_h * sizes.in_row();
      Out* scratch = kept_rows.In(arguments.scratch, thread);
      image::Patch<In, Out> patch{.channels = static_cast<size_t>(sizes.channels),
                                  .columns = grid.columns,
                                  .out = arguments.output<Out>() + begin * sizes.out_row(),
                                  .out_stride = sizes.out_row()};
      image::ForEachImage(begin, end, sizes.out_h, [&](size_t entry, Range range) {
        patch.image = arguments.input<In>() + entry * in_size;
        patch.readable = (sizes.batch - entry) * in_size;
        patch.rows = grid.rows.subspan(range.begin, range.size());
        image::Resample(patch, method, reuses_rows, scratch);
        patch.out += range.size() * patch.out_stride;
      });
    });
  });
}

// The transpose of image::SampleRow: adds each pixel of `dy` to those that it was sampled from.
MICRO_KERNEL void SpreadRow(const float* dy, std::span<const Sample> columns, size_t channels,
                            float* dx) {
  for (const Sample at : columns) {
    simd::AddScaled(dy, channels, 1 - at.weight, dx + at.low);
    if (at.high != at.low) simd::AddScaled(dy, channels, at.weight, dx + at.high);
    dy += channels;
  }
}

// Each row of `dx` gathers the rows of `dy` that sampled it, so that no two threads share one.
void GatherRows(const Grid& grid, Range range, const float* dy, float* sum, float* dx) {
  const size_t in_row = grid.sizes.in_row();
  const size_t out_row = grid.sizes.out_row();
  simd::Fill(dx + range.begin * in_row, range.size() * in_row, 0);
  auto first = std::ranges::lower_bound(grid.rows, range.begin * in_row, {}, &Sample::high);
  for (size_t offset = range.begin * in_row; offset < range.end * in_row; offset += in_row) {
    while (first != grid.rows.end() && first->high < offset) ++first;
    if (first == grid.rows.end() || first->low > offset) continue;
    for (auto at = first; at != grid.rows.end() && at->low <= offset; ++at) {
      const float weight = at->low == offset ? 1 - at->weight : at->weight;
      const float* row = dy + (at - grid.rows.begin()) * out_row;
      if (at == first) {
        simd::Transform(out_row, sum, [&](auto x) { return x * weight; }, row);
      } else {
        simd::AddScaled(row, out_row, weight, sum);
      }
    }
    SpreadRow(sum, grid.columns, grid.sizes.channels, dx + offset);
  }
}

}  // namespace

OperatorPtr PrepareResize(const Resizing& resizing, DType dtype) {
  DCHECK(dtype == DType::kFloat32 || dtype == DType::kInt32);
  if (dtype == DType::kFloat32) return PrepareResizeOf<float, float>(resizing);
  return resizing.method == Interpolation::kNearest ? PrepareResizeOf<int32_t, int32_t>(resizing)
                                                    : PrepareResizeOf<int32_t, float>(resizing);
}

OperatorPtr PrepareResizeGradient(const Resizing& resizing) {
  Grid grid;
  if (grid.Make(resizing) != Status::kOk) return nullptr;
  const Resampling sizes = grid.sizes;
  const size_t rows = sizes.batch * sizes.in_h;
  const Cost cost = sizes.in_row() + Cost{sizes.out_row()} * (2 + sizes.out_h / sizes.in_h);
  ScratchLayout layout;
  const auto sums = layout.AddPerThread<float>(ThreadsFor(rows, cost), sizes.out_row());
  return MakeOperator(layout, [=, grid = std::move(grid)](const Arguments& arguments) {
    ParallelFor(rows, cost, [&](size_t begin, size_t end, size_t thread) {
      image::ForEachImage(begin, end, sizes.in_h, [&](size_t entry, Range range) {
        GatherRows(grid, range, arguments.input() + entry * sizes.out_h * sizes.out_row(),
                   sums.In(arguments.scratch, thread),
                   arguments.output() + entry * sizes.in_h * sizes.in_row());
      });
    });
  });
}

}  // namespace kernels::ops
