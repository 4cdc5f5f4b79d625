#include "cc/ops/image/crop.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cc/ops/image/resampler.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

using image::Sample;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Where the rows, or the columns, of one crop lie in its image.
class CropAxis {
 public:
  CropAxis(double from, double to, int32_t in, int32_t out)
      : in_(in),
        first_((out > 1 ? from : 0.5 * (from + to)) * (in - 1)),
        step_(out > 1 ? (to - from) * (in - 1) / (out - 1) : 0) {}

  // Both are false where the position is NaN.
  bool Inside(int32_t i) const { return Position(i) >= 0 && Position(i) <= in_ - 1; }
  bool Outside(int32_t i) const { return Position(i) < 0 || Position(i) > in_ - 1; }

  Sample SampleAt(int32_t i, Interpolation method, size_t stride) const {
    const bool nearest = method == Interpolation::kNearest;
    return image::SampleAt(nearest ? image::RoundToPixel(Position(i)) : Position(i), in_, stride);
  }

 private:
  double Position(int32_t i) const { return first_ + i * step_; }

  int32_t in_;
  double first_;
  double step_;
};

// Fills `samples` for the columns inside the image. Positions are in order, so those are adjacent.
Range SampleColumns(const Crops& crops, const CropAxis& axis, Sample* samples) {
  const int32_t width = crops.sizes.out_w;
  int32_t begin = 0;
  while (begin < width && !axis.Inside(begin)) ++begin;
  int32_t end = begin;
  for (; end < width && axis.Inside(end); ++end) {
    *samples++ = axis.SampleAt(end, crops.method, crops.sizes.channels);
  }
  return {begin, end};
}

// Fills the `range` of columns, where there is no pixel to read.
void FillUnsampled(const Crops& crops, const CropAxis& columns, Range range, float* row) {
  const size_t channels = crops.sizes.channels;
  for (int32_t x = range.begin; x < range.end; ++x) {
    simd::Fill(row + x * channels, channels, columns.Outside(x) ? crops.extrapolation_value : kNan);
  }
}

template <typename In>
void CropRows(const Crops& crops, size_t crop, Range range, const In* images, Sample* samples,
              float* scratch, float* out) {
  const Resampling& sizes = crops.sizes;
  const size_t out_row = sizes.out_row();
  const int32_t index = crops.image_indices[crop];
  if (index >= sizes.batch) return simd::Fill(out, range.size() * out_row, 0);
  const float* box = crops.boxes + 4 * crop;
  const CropAxis rows(box[0], box[2], sizes.in_h, sizes.out_h);
  const CropAxis columns(box[1], box[3], sizes.in_w, sizes.out_w);
  const Range inside = SampleColumns(crops, columns, samples);
  image::Resampler<In, float> resampler(sizes, crops.method, {samples, samples + inside.size()},
                                        scratch);
  for (int32_t y = range.begin; y < range.end; ++y, out += out_row) {
    if (rows.Outside(y)) {
      simd::Fill(out, out_row, crops.extrapolation_value);
    } else if (!rows.Inside(y) || index < 0 || inside.empty()) {
      FillUnsampled(crops, columns, {0, sizes.out_w}, out);
    } else {
      FillUnsampled(crops, columns, {0, inside.begin}, out);
      resampler.MakeRow(images + index * sizes.in_h * sizes.in_row(),
                        rows.SampleAt(y, crops.method, sizes.in_row()),
                        out + inside.begin * sizes.channels);
      FillUnsampled(crops, columns, {inside.end, sizes.out_w}, out);
    }
  }
}

}  // namespace

template <typename In>
Status CropAndResize(const Crops& crops, const In* images, float* out) {
  const Resampling& sizes = crops.sizes;
  if (SaturatingProduct(crops.count, sizes.out_h, sizes.out_w, sizes.channels) == 0) {
    return Status::kOk;
  }
  const size_t out_row = sizes.out_row();
  ThreadScratch<Sample> samples;
  ThreadScratch<float> scratch;
  RETURN_IF_ERROR(samples.Allocate(sizes.out_w));
  RETURN_IF_ERROR(scratch.Allocate(2, out_row));
  const Cost cost = Cost{out_row} + 4 * Cost{sizes.out_w};
  ParallelFor(crops.count * sizes.out_h, cost, [&](size_t begin, size_t end, size_t thread) {
    while (begin < end) {
      const int32_t first = begin % sizes.out_h;
      const int32_t count = std::min<size_t>(sizes.out_h - first, end - begin);
      CropRows(crops, begin / sizes.out_h, {first, first + count}, images, samples.For(thread),
               scratch.For(thread), out + begin * out_row);
      begin += count;
    }
  });
  return Status::kOk;
}

template Status CropAndResize(const Crops&, const float*, float*);
template Status CropAndResize(const Crops&, const int32_t*, float*);

}  // namespace kernels::ops
