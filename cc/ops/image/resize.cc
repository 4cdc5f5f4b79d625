#include "cc/ops/image/resize.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "cc/ops/image/resampler.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

using image::Sample;

void SampleAxis(const Resizing& resizing, int32_t in, size_t stride, std::span<Sample> samples) {
  const auto out = static_cast<double>(samples.size());
  const double scale = resizing.align_corners && out > 1 ? (in - 1) / (out - 1) : in / out;
  const double centre = resizing.half_pixel_centers ? 0.5 : 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    double position = scale * (i + centre);
    if (resizing.method == Interpolation::kBilinear) {
      position -= centre;
    } else {
      position = resizing.align_corners ? image::RoundToPixel(position) : std::floor(position);
    }
    samples[i] = image::SampleAt(position, in, stride);
  }
}

// Where in an input image each output row and column lies.
struct Grid {
  Status Make(const Resizing& resizing) {
    const Resampling& sizes = resizing.sizes;
    RETURN_IF_ERROR(storage.Allocate(int64_t{sizes.out_h} + sizes.out_w));
    rows = {storage.data(), static_cast<size_t>(sizes.out_h)};
    columns = {storage.data() + sizes.out_h, static_cast<size_t>(sizes.out_w)};
    SampleAxis(resizing, sizes.in_h, sizes.in_row(), rows);
    SampleAxis(resizing, sizes.in_w, sizes.channels, columns);
    return Status::kOk;
  }

  Buffer<Sample> storage;
  std::span<Sample> rows;
  std::span<Sample> columns;
};

bool HasNoOutput(const Resampling& sizes) {
  return SaturatingProduct(sizes.batch, sizes.out_h, sizes.out_w, sizes.channels) == 0;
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

}  // namespace

template <typename In, typename Out>
Status Resize(const Resizing& resizing, const In* images, Out* out) {
  const Resampling& sizes = resizing.sizes;
  if (HasNoOutput(sizes)) return Status::kOk;
  const size_t out_row = sizes.out_row();
  Grid grid;
  ThreadScratch<Out> scratch;
  RETURN_IF_ERROR(grid.Make(resizing));
  RETURN_IF_ERROR(scratch.Allocate(2, out_row));
  const Cost cost = Cost{out_row} + 2 * Cost{sizes.out_w};
  ParallelFor(sizes.batch * sizes.out_h, cost, [&](size_t begin, size_t end, size_t thread) {
    image::Resampler<In, Out> resampler(sizes, resizing.method, grid.columns, scratch.For(thread));
    for (size_t row = begin; row < end; ++row) {
      const In* image = images + row / sizes.out_h * sizes.in_h * sizes.in_row();
      resampler.MakeRow(image, grid.rows[row % sizes.out_h], out + row * out_row);
    }
  });
  return Status::kOk;
}

template Status Resize(const Resizing&, const float*, float*);
template Status Resize(const Resizing&, const int32_t*, float*);
template Status Resize(const Resizing&, const int32_t*, int32_t*);

Status ResizeGradient(const Resizing& resizing, const float* dy, float* dx) {
  const Resampling& sizes = resizing.sizes;
  const size_t in_count = SaturatingProduct(sizes.batch, sizes.in_h, sizes.in_w, sizes.channels);
  if (in_count == 0 || HasNoOutput(sizes)) {
    simd::Fill(dx, in_count, 0);
    return Status::kOk;
  }
  const size_t in_row = sizes.in_row();
  const size_t out_row = sizes.out_row();
  Grid grid;
  ThreadScratch<float> scratch;
  RETURN_IF_ERROR(grid.Make(resizing));
  RETURN_IF_ERROR(scratch.Allocate(out_row));
  const Cost cost = in_row + Cost{out_row} * (2 + sizes.out_h / sizes.in_h);
  // Each row of dx gathers the rows of dy that sampled it, so that no two threads share one.
  ParallelFor(in_count / in_row, cost, [&](size_t begin, size_t end, size_t thread) {
    float* sum = scratch.For(thread);
    for (size_t row = begin; row < end; ++row) {
      simd::Fill(dx + row * in_row, in_row, 0);
      const uint32_t offset = row % sizes.in_h * in_row;
      auto at = std::ranges::lower_bound(grid.rows, offset, {}, &Sample::high);
      if (at == grid.rows.end() || at->low > offset) continue;
      simd::Fill(sum, out_row, 0);
      for (; at != grid.rows.end() && at->low <= offset; ++at) {
        const size_t dy_row = row / sizes.in_h * sizes.out_h + (at - grid.rows.begin());
        const float weight = at->low == offset ? 1 - at->weight : at->weight;
        simd::AddScaled(dy + dy_row * out_row, out_row, weight, sum);
      }
      SpreadRow(sum, grid.columns, sizes.channels, dx + row * in_row);
    }
  });
  return Status::kOk;
}

}  // namespace kernels::ops
