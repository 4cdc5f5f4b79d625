// A warp first locates a chunk of output pixels, four at a time, and then reads them from each
// image that has the same positions.
#include "cc/ops/image/warp.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using simd::kLanes;
using simd::Vec;
using Doubles = Vec<double>;
using Integers = Vec<int32_t>;

constexpr size_t kChunkPixels = 128;
// Reading this many pixels takes far longer than locating one chunk.
constexpr size_t kGroupPixels = 8 * kChunkPixels;

struct Points {
  Doubles y;
  Doubles x;
};

// What each pixel of a chunk reads: offsets within an image, or kOutside.
struct Sources {
  static constexpr int32_t kOutside = -1;

  // In row-major order. The nearest pixel takes only the first.
  std::array<std::array<int32_t, kChunkPixels>, 4> corners;
  std::array<float, kChunkPixels> down;
  std::array<float, kChunkPixels> across;
};

// The same pixels of some consecutive images.
struct Chunk {
  size_t first_image;
  size_t images;
  size_t first_pixel;
  size_t pixels;
};

// A whole position as an integer. One far outside the axis, or NaN, comes out just outside it.
ALWAYS_INLINE Integers IndexOf(Doubles whole, double size) {
  // Adding this leaves the integer in the low bits.
  constexpr double kShift = 0x1.8p52;
  const Doubles near = ((whole >= -1) & (whole < size)) ? whole : Doubles(-2);
  return simd::Convert<int32_t>(simd::BitCast<int64_t>(near + kShift));
}

// `points_at(rows, columns)` says where in the input four output pixels lie.
template <typename PointsAt>
MICRO_KERNEL void Locate(const Resampling sizes, Interpolation method, const Chunk chunk,
                         const PointsAt points_at, Sources& sources) {
  const auto offsets_of = [&](Integers y, Integers x) INLINE_LAMBDA {
    const simd::Mask inside = (y >= 0) & (y < sizes.in_h) & (x >= 0) & (x < sizes.in_w);
    const Integers pixel = simd::MulAdd(y, simd::Splat(sizes.in_w), x);
    return inside ? simd::Multiply(pixel, simd::Splat(sizes.channels)) : Sources::kOutside;
  };
  const uint32_t width = sizes.out_w;
  const Vec<uint32_t> first = static_cast<uint32_t>(chunk.first_pixel) + Vec<uint32_t>{0, 1, 2, 3};
  Vec<uint32_t> rows = first / width;
  Vec<uint32_t> columns = first - rows * width;
  const uint32_t row_step = kLanes / width;
  const uint32_t column_step = kLanes - row_step * width;
  for (size_t i = 0; i < chunk.pixels; i += kLanes) {
    const auto [y, x] = points_at(simd::Convert<double>(simd::BitCast<int32_t>(rows)),
                                  simd::Convert<double>(simd::BitCast<int32_t>(columns)));
    Doubles top = __builtin_elementwise_floor(y);
    Doubles left = __builtin_elementwise_floor(x);
    const Points fractions{y - top, x - left};
    if (method == Interpolation::kNearest) {
      // Halves round up, as in JavaScript.
      top = fractions.y >= 0.5 ? top + 1 : top;
      left = fractions.x >= 0.5 ? left + 1 : left;
    }
    const Integers row = IndexOf(top, sizes.in_h);
    const Integers column = IndexOf(left, sizes.in_w);
    simd::Store(&sources.corners[0][i], offsets_of(row, column));
    if (method == Interpolation::kBilinear) {
      simd::Store(&sources.corners[1][i], offsets_of(row, column + 1));
      simd::Store(&sources.corners[2][i], offsets_of(row + 1, column));
      simd::Store(&sources.corners[3][i], offsets_of(row + 1, column + 1));
      simd::Store(&sources.down[i], simd::Convert<float>(fractions.y));
      simd::Store(&sources.across[i], simd::Convert<float>(fractions.x));
    }
    columns += column_step;
    const auto carries = simd::BitCast<uint32_t>(columns >= width);
    columns -= carries & width;
    rows += row_step - carries;
  }
}

// What lies outside the images: a value for each channel, or one vector for all if `step` is 0.
struct Background {
  const float* values;
  size_t step;
};

// A vector of channels, from `channel` on, of pixel `i` of the chunk.
template <Interpolation kMethod>
ALWAYS_INLINE Vec<float> ReadVector(const Sources& sources, size_t i, const float* image,
                                    Background background, size_t channel, size_t lanes) {
  const auto corner = [&](size_t which) INLINE_LAMBDA {
    const int32_t offset = sources.corners[which][i];
    const float* outside = background.values + channel * background.step;
    return simd::LoadFirst(offset != Sources::kOutside ? image + offset + channel : outside, lanes);
  };
  if constexpr (kMethod == Interpolation::kNearest) return corner(0);
  const auto blend = [](Vec<float> a, Vec<float> b, Vec<float> weight) {
    return a * (1 - weight) + b * weight;
  };
  return blend(blend(corner(0), corner(1), sources.across[i]),
               blend(corner(2), corner(3), sources.across[i]), sources.down[i]);
}

template <Interpolation kMethod>
MICRO_KERNEL void Read(const Resampling sizes, const Chunk chunk, const Sources& sources,
                       Background background, const float* images, float* out) {
  const size_t channels = sizes.channels;
  // A copy of the loops for each count of lanes spares every load its branches.
  simd::Unroll<kLanes>([&](auto less) INLINE_LAMBDA {
    constexpr size_t kUsed = kLanes - less;
    if (kUsed != std::min<size_t>(channels, kLanes)) return;
    for (size_t entry = chunk.first_image; entry < chunk.first_image + chunk.images; ++entry) {
      const float* image = images + entry * sizes.in_h * sizes.in_row();
      float* to = out + entry * sizes.out_h * sizes.out_row() + chunk.first_pixel * channels;
#pragma nounroll
      for (size_t i = 0; i < chunk.pixels; ++i, to += channels) {
        const auto write = [&](size_t channel) INLINE_LAMBDA {
          simd::StoreFirst(to + channel,
                           ReadVector<kMethod>(sources, i, image, background, channel, kUsed),
                           kUsed);
        };
        const size_t last = kUsed == kLanes ? channels - kLanes : 0;
        for (size_t channel = 0; channel < last; channel += kLanes) write(channel);
        write(last);
      }
    }
  });
}

// `shared` says whether all the images have the same positions.
void Warp(const Resampling& sizes, Interpolation method, bool shared,
          FunctionRef<void(const Chunk&, Sources&)> locate, Background background,
          const float* images, float* out) {
  if (SaturatingProduct(sizes.batch, sizes.out_h, sizes.out_w, sizes.channels) == 0) return;
  const size_t batch = sizes.batch;
  const size_t pixels = static_cast<size_t>(sizes.out_h) * sizes.out_w;
  const size_t chunk_pixels = std::min(pixels, kChunkPixels);
  const size_t group = shared ? std::min(batch, kGroupPixels / chunk_pixels) : 1;
  const size_t chunks = DivideRoundingUp(pixels, chunk_pixels);
  const Cost cost = chunk_pixels * (16 + Cost{group} * (4 + sizes.channels));
  const auto read = method == Interpolation::kNearest ? Read<Interpolation::kNearest>
                                                      : Read<Interpolation::kBilinear>;
  ParallelFor(DivideRoundingUp(batch, group) * chunks, cost, [&](size_t begin, size_t end, size_t) {
    Sources sources;
    for (size_t i = begin; i < end; ++i) {
      const size_t image = i / chunks * group;
      const size_t pixel = i % chunks * chunk_pixels;
      const Chunk chunk{image, std::min(group, batch - image), pixel,
                        std::min(chunk_pixels, pixels - pixel)};
      locate(chunk, sources);
      read(sizes, chunk, sources, background, images, out);
    }
  });
}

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

double Fold(double position, double size, FillMode mode) {
  if (position >= 0 && position <= size - 1) return position;
  if (size > 1 && mode == FillMode::kReflect) position = Reflect(position, size);
  if (size > 1 && mode == FillMode::kWrap) position = Wrap(position, size);
  return std::max(std::min(position, size - 1), 0.0);
}

ALWAYS_INLINE Doubles FoldEach(Doubles positions, double size, FillMode mode) {
  if (mode == FillMode::kConstant) return positions;
  const simd::Mask inside = simd::Convert<int32_t>((positions >= 0) & (positions <= size - 1));
  if (!simd::AnyLane(~inside)) return positions;
  simd::Unroll<kLanes>([&](int32_t i)
                           INLINE_LAMBDA { positions[i] = Fold(positions[i], size, mode); });
  return positions;
}

void Project(const Projection& projection, const float* images, const float* transforms,
             float* out) {
  const Resampling sizes = projection.sizes;
  const FillMode mode = projection.fill_mode;
  const auto locate = [&](const Chunk& chunk, Sources& sources) {
    std::array<double, 8> t;
    std::copy_n(transforms + (projection.shared ? 0 : 8 * chunk.first_image), 8, t.begin());
    const auto points_at = [=](Doubles row, Doubles column) INLINE_LAMBDA {
      const Doubles scale = t[6] * column + t[7] * row + 1;
      const auto along = [&](const double* terms, double size) INLINE_LAMBDA {
        // Between pixels that are all outside, which blend to exactly the fill.
        constexpr double kNowhere = -2.5;
        const Doubles position = (terms[0] * column + terms[1] * row + terms[2]) / scale;
        return scale != 0 ? FoldEach(position, size, mode) : Doubles(kNowhere);
      };
      return Points{along(&t[3], sizes.in_h), along(t.data(), sizes.in_w)};
    };
    Locate(sizes, projection.method, chunk, points_at, sources);
  };
  std::array<float, kLanes> fill;
  fill.fill(projection.fill_value);
  Warp(sizes, projection.method, projection.shared, locate, {fill.data(), 0}, images, out);
}

void Rotate(const Rotation& rotation, const float* images, const float* fill, float* out) {
  const auto points_at = [rotation](Doubles row, Doubles column) INLINE_LAMBDA {
    const Doubles down = row - rotation.center_y;
    const Doubles across = column - rotation.center_x;
    return Points{across * rotation.sine + down * rotation.cosine + rotation.center_y,
                  across * rotation.cosine - down * rotation.sine + rotation.center_x};
  };
  const auto locate = [&](const Chunk& chunk, Sources& sources) {
    Locate(rotation.sizes, Interpolation::kNearest, chunk, points_at, sources);
  };
  Warp(rotation.sizes, Interpolation::kNearest, /*shared=*/true, locate, {fill, 1}, images, out);
}

}  // namespace

OperatorPtr PrepareProjection(const Projection& projection) {
  return MakeOperator([=](const Arguments& arguments) {
    Project(projection, arguments.input(), arguments.input(1), arguments.output());
  });
}

OperatorPtr PrepareRotation(const Rotation& rotation) {
  return MakeOperator([=](const Arguments& arguments) {
    Rotate(rotation, arguments.input(), arguments.input(1), arguments.output());
  });
}

}  // namespace kernels::ops
