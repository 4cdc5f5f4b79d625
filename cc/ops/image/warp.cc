#include "cc/ops/image/warp.h"

#include <algorithm>
#include <cmath>

#include "cc/ops/image/resampler.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using image::RoundToPixel;
using simd::Vec;

// One image. Positions stay doubles until they are known to be inside it, which NaN never is.
class Image {
 public:
  Image(const Resampling& sizes, const float* values)
      : values_(values),
        height_(sizes.in_h),
        width_(sizes.in_w),
        row_(sizes.in_row()),
        channels_(sizes.channels) {}

  // The pixel at whole `y` and `x`, or null.
  const float* Pixel(double y, double x) const {
    if (!(y >= 0 && y < height_ && x >= 0 && x < width_)) return nullptr;
    return values_ + static_cast<int32_t>(y) * row_ + static_cast<int32_t>(x) * channels_;
  }

 private:
  const float* values_;
  double height_;
  double width_;
  size_t row_;
  size_t channels_;
};

// Mirrors about the outer edges of the first and last pixels.
double Reflect(double position, double size) {
  const double period = 2 * size;
  const double phase = position - period * std::trunc(position / period);
  if (position < 0) return phase < -size ? phase + period : -phase - 1;
  return phase >= size ? period - phase - 1 : phase;
}

// TensorFlow counts the turns by the distance from the first pixel to the last.
double Wrap(double position, double size) {
  const double turns = std::trunc(position / (size - 1));
  return position - size * (position < 0 ? turns - 1 : turns);
}

ALWAYS_INLINE double Fold(double position, double size, FillMode mode) {
  if (mode == FillMode::kConstant || (position >= 0 && position <= size - 1)) return position;
  if (size > 1 && mode == FillMode::kReflect) position = Reflect(position, size);
  if (size > 1 && mode == FillMode::kWrap) position = Wrap(position, size);
  return std::max(std::min(position, size - 1), 0.0);
}

ALWAYS_INLINE void Interpolate(const Image& image, double y, double x, float fill, size_t channels,
                               float* out) {
  const double top = std::floor(y);
  const double left = std::floor(x);
  const auto down = static_cast<float>(y - top);
  const auto across = static_cast<float>(x - left);
  const float* top_left = image.Pixel(top, left);
  const float* top_right = image.Pixel(top, left + 1);
  const float* bottom_left = image.Pixel(top + 1, left);
  const float* bottom_right = image.Pixel(top + 1, left + 1);
  simd::ForEachVector(channels, [&](size_t c, size_t lanes) INLINE_LAMBDA {
    const auto read = [&](const float* pixel) INLINE_LAMBDA {
      return pixel != nullptr ? simd::LoadFirst(pixel + c, lanes) : simd::Splat(fill);
    };
    const Vec<float> upper = read(top_left) * (1 - across) + read(top_right) * across;
    const Vec<float> lower = read(bottom_left) * (1 - across) + read(bottom_right) * across;
    simd::StoreFirst(out + c, upper * (1 - down) + lower * down, lanes);
  });
}

MICRO_KERNEL void ProjectRow(const Projection projection, const float* t, const Image image,
                             double out_y, float* out) {
  const Resampling& sizes = projection.sizes;
  const size_t channels = sizes.channels;
  for (int32_t column = 0; column < sizes.out_w; ++column, out += channels) {
    const double out_x = column;
    const double scale = t[6] * out_x + t[7] * out_y + 1;
    const double x =
        Fold((t[0] * out_x + t[1] * out_y + t[2]) / scale, sizes.in_w, projection.fill_mode);
    const double y =
        Fold((t[3] * out_x + t[4] * out_y + t[5]) / scale, sizes.in_h, projection.fill_mode);
    if (scale != 0 && projection.method == Interpolation::kBilinear) {
      Interpolate(image, y, x, projection.fill_value, channels, out);
    } else if (const float* pixel = image.Pixel(RoundToPixel(y), RoundToPixel(x));
               scale != 0 && pixel != nullptr) {
      simd::Copy(pixel, channels, out);
    } else {
      simd::Fill(out, channels, projection.fill_value);
    }
  }
}

MICRO_KERNEL void RotateRows(const Rotation rotation, const Image image, Range rows, float* out) {
  const auto& [sizes, sine, cosine, center_x, center_y, fill] = rotation;
  for (int32_t row = rows.begin; row < rows.end; ++row) {
    const double down = row - center_y;
    for (int32_t column = 0; column < sizes.out_w; ++column, out += sizes.channels) {
      const double across = column - center_x;
      const float* pixel = image.Pixel(RoundToPixel(across * sine + down * cosine + center_y),
                                       RoundToPixel(across * cosine - down * sine + center_x));
      simd::Copy(pixel != nullptr ? pixel : fill, sizes.channels, out);
    }
  }
}

void ForEachBand(const Resampling& sizes, const float* images, float* out,
                 FunctionRef<void(size_t entry, const Image& image, Range rows, float* out)> body) {
  if (SaturatingProduct(sizes.batch, sizes.out_h, sizes.out_w, sizes.channels) == 0) return;
  const Cost cost = Cost{sizes.out_w} * (Cost{sizes.channels} + 16);
  ParallelFor(sizes.batch * sizes.out_h, cost, [&](size_t begin, size_t end, size_t) {
    image::ForEachImage(begin, end, sizes.out_h, [&](size_t entry, Range rows) {
      const Image image(sizes, images + entry * sizes.in_h * sizes.in_row());
      body(entry, image, rows, out + (entry * sizes.out_h + rows.begin) * sizes.out_row());
    });
  });
}

}  // namespace

void Project(const Projection& projection, const float* images, float* out) {
  const Resampling& sizes = projection.sizes;
  ForEachBand(sizes, images, out, [&](size_t entry, const Image& image, Range rows, float* to) {
    const float* transform = projection.transforms + (projection.shared ? 0 : 8 * entry);
    for (int32_t row = rows.begin; row < rows.end; ++row, to += sizes.out_row()) {
      ProjectRow(projection, transform, image, row, to);
    }
  });
}

void Rotate(const Rotation& rotation, const float* images, float* out) {
  ForEachBand(rotation.sizes, images, out, [&](size_t, const Image& image, Range rows, float* to) {
    RotateRows(rotation, image, rows, to);
  });
}

}  // namespace kernels::ops
