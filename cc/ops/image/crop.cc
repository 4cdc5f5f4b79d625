#include "cc/ops/image/crop.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "cc/ops/image/resampler.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

using image::Sample;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// Halves round up, as in JavaScript. Adding a half first would round up the double just below one.
double RoundToPixel(double position) {
  const double below = std::floor(position);
  return position - below >= 0.5 ? below + 1 : below;
}

// The sample at a `position` on an axis whose steps are `stride` elements.
Sample SampleAt(double position, uint32_t stride) {
  const auto low = static_cast<int32_t>(position);
  const double weight = position - low;
  return {low * stride, (weight > 0 ? low + 1 : low) * stride, static_cast<float>(weight)};
}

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

  // False where the position is NaN, which is not inside either.
  bool Outside(int32_t i) const { return Position(i) < 0 || Position(i) > in_ - 1; }

  // Samples those of `range` that are inside the image. Positions are in order, so they are
  // adjacent.
  ALWAYS_INLINE Range SampleInside(Range range, Interpolation method, size_t stride,
                                   Sample* samples) const {
    Range inside{range.begin, range.begin};
    for (int32_t i = range.begin; i < range.end; ++i) {
      const double position = Position(i);
      if (position >= 0 && position <= in_ - 1) {
        const bool nearest = method == Interpolation::kNearest;
        *samples++ = SampleAt(nearest ? RoundToPixel(position) : position, stride);
        ++inside.end;
      } else if (inside.empty()) {
        inside = {i + 1, i + 1};
      } else {
        break;
      }
    }
    return inside;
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

// Fills the `range` of columns, where there is no pixel to read.
void FillUnsampled(const Crops& crops, const CropAxis& columns, Range range, float* row) {
  const size_t channels = crops.sizes.channels;
  for (int32_t x = range.begin; x < range.end; ++x) {
    simd::Fill(row + x * channels, channels, columns.Outside(x) ? crops.extrapolation_value : kNan);
  }
}

constexpr int32_t kRowsAtOnce = 256;

// Makes a `range` of up to kRowsAtOnce rows of one crop. `samples` has room for its columns.
template <typename In>
MICRO_KERNEL void CropRows(const Crops& crops, size_t crop, Range range, const Arguments& arguments,
                           Sample* samples, float* scratch) {
  const Resampling& sizes = crops.sizes;
  const size_t channels = sizes.channels;
  const size_t out_row = sizes.out_row();
  float* out = arguments.output() + crop * sizes.out_h * out_row;
  const int32_t index = arguments.input<int32_t>(2)[crop];
  if (index >= sizes.batch)
    return simd::Fill(out + range.begin * out_row, range.size() * out_row, 0);
  const float* box = arguments.input(1) + 4 * crop;
  const CropAxis rows(box[0], box[2], sizes.in_h, sizes.out_h);
  const CropAxis columns(box[1], box[3], sizes.in_w, sizes.out_w);
  std::array<Sample, kRowsAtOnce> row_samples;
  const Range across = columns.SampleInside({0, sizes.out_w}, crops.method, channels, samples);
  const Range down =
      index < 0 || across.empty()
          ? Range{0, 0}
          : rows.SampleInside(range, crops.method, sizes.in_row(), row_samples.data());
  const bool is_whole = down.size() == range.size() && across.size() == sizes.out_w;
  for (int32_t y = range.begin; !is_whole && y < range.end; ++y) {
    float* row = out + y * out_row;
    if (rows.Outside(y)) {
      simd::Fill(row, out_row, crops.extrapolation_value);
    } else {
      const Range sampled = down.contains(y) ? across : Range{0, 0};
      FillUnsampled(crops, columns, {0, sampled.begin}, row);
      FillUnsampled(crops, columns, {sampled.end, sizes.out_w}, row);
    }
  }
  if (down.empty()) return;
  const size_t in_size = sizes.in_h * sizes.in_row();
  image::Resample<In, float>(
      {.image = arguments.input<In>() + index * in_size,
       .readable = (sizes.batch - index) * in_size,
       .channels = channels,
       .rows = std::span(row_samples).first(down.size()),
       .columns = {samples, samples + across.size()},
       .out = out + down.begin * out_row + across.begin * channels,
       .out_stride = out_row},
      crops.method, image::ReusesRows(std::abs(box[2] - box[0]) * sizes.in_h, sizes.out_h, out_row),
      scratch);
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
        while (!range.empty()) {
          const Range part{range.begin, range.begin + std::min(range.size(), kRowsAtOnce)};
          crop_rows(crops, crop, part, arguments, samples.In(arguments.scratch, thread),
                    kept_rows.In(arguments.scratch, thread));
          range.begin = part.end;
        }
      });
    });
  });
}

}  // namespace kernels::ops
