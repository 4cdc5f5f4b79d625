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
  // A single row lies half way.
  CropAxis(double from, double to, int32_t in, int32_t out)
      : in_(in),
        steps_(std::max(out - 1, 1)),
        from_(out == 1           ? 0.5 * (from + to)
              : std::isinf(from) ? kNan
                                 : from),
        to_(out == 1 ? 0 : to) {}

  // Both are false where the position is NaN.
  bool Inside(int32_t i) const { return Position(i) >= 0 && Position(i) <= in_ - 1; }
  bool Outside(int32_t i) const { return Position(i) < 0 || Position(i) > in_ - 1; }

  Sample SampleAt(int32_t i, Interpolation method, size_t stride) const {
    const bool nearest = method == Interpolation::kNearest;
    return image::SampleAt(nearest ? image::RoundToPixel(Position(i)) : Position(i), in_, stride);
  }

 private:
  // Dividing last makes this exact wherever it falls on a pixel or half way between two. Steps of a
  // rounded length would carry the last row of a whole image just outside it.
  double Position(int32_t i) const { return (from_ * (steps_ - i) + to_ * i) * (in_ - 1) / steps_; }

  int32_t in_;
  double steps_;
  double from_;
  double to_;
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
void CropRows(const Crops& crops, size_t crop, Range range, const Arguments& arguments,
              Sample* samples, float* scratch) {
  const Resampling& sizes = crops.sizes;
  const size_t out_row = sizes.out_row();
  float* out = arguments.output() + (crop * sizes.out_h + range.begin) * out_row;
  const int32_t index = arguments.input<int32_t>(2)[crop];
  if (index >= sizes.batch) return simd::Fill(out, range.size() * out_row, 0);
  const float* box = arguments.input(1) + 4 * crop;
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
      resampler.MakeRow(arguments.input<In>(0) + index * sizes.in_h * sizes.in_row(),
                        rows.SampleAt(y, crops.method, sizes.in_row()),
                        out + inside.begin * sizes.channels);
      FillUnsampled(crops, columns, {inside.end, sizes.out_w}, out);
    }
  }
}

}  // namespace

OperatorPtr PrepareCropAndResize(const Crops& crops, DType dtype) {
  const Resampling& sizes = crops.sizes;
  DCHECK(crops.count > 0 && sizes.out_h > 0 && sizes.out_row() > 0);
  const auto crop_rows = dtype == DType::kFloat32 ? CropRows<float> : CropRows<int32_t>;
  const size_t rows = crops.count * sizes.out_h;
  const Cost cost = Cost{sizes.out_row()} + 4 * Cost{sizes.out_w};
  const int32_t threads = ThreadsFor(rows, cost);
  ScratchLayout layout;
  const auto samples = layout.AddPerThread<Sample>(threads, sizes.out_w);
  const auto kept_rows = layout.AddPerThread<float>(threads, 2, sizes.out_row());
  return MakeOperator(layout, [=](const Arguments& arguments) {
    ParallelFor(rows, cost, [&](size_t begin, size_t end, size_t thread) {
      image::ForEachImage(begin, end, crops.sizes.out_h, [&](size_t crop, Range range) {
        crop_rows(crops, crop, range, arguments, samples.In(arguments.scratch, thread),
                  kept_rows.In(arguments.scratch, thread));
      });
    });
  });
}

}  // namespace kernels::ops
