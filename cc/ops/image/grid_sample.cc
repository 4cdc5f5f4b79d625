// Both ops weigh each axis on its own, and then sum the pixels that the axes' taps have in common.
#include "cc/ops/image/grid_sample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <span>

#include "cc/ops/image/filters.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

struct Tap {
  // In elements.
  size_t offset;
  float weight;
};

using Taps = std::span<const Tap>;

// For a position that is no number.
constexpr std::array kNowhere = {Tap{0, std::numeric_limits<float>::quiet_NaN()}};

// Adds to `out` the pixels at every combination of a tap of each axis.
MICRO_KERNEL void AddPixels(const float* image, std::span<const Taps> axes, float scale,
                            size_t channels, float* out) {
  for (const auto [offset, weight] : axes.front()) {
    if (axes.size() > 1) {
      AddPixels(image + offset, axes.subspan(1), scale * weight, channels, out);
    } else {
      simd::AddScaled(image + offset, channels, scale * weight, out);
    }
  }
}

// Which pixel an index stands for, or -1 for none.
int32_t Resolve(int64_t index, int64_t size, const GridSampling& sampling) {
  if (index >= 0 && index < size) return static_cast<int32_t>(index);
  if (sampling.edge == GridEdge::kZeros) return -1;
  if (sampling.edge == GridEdge::kBorder || size == 1)
    return static_cast<int32_t>(index < 0 ? 0 : size - 1);
  // The mirror stands on the centre of the last pixel, or on its far edge.
  const int64_t repeated = sampling.align_corners != 0 ? 0 : 1;
  const int64_t period = 2 * (size - 1 + repeated);
  const int64_t phase = (index % period + period) % period;
  return static_cast<int32_t>(phase < size ? phase : period - repeated - phase);
}

// `coordinate` goes from -1 to 1 across the image.
Taps WeighPoint(float coordinate, int32_t size, size_t stride, const GridSampling& sampling,
                std::array<Tap, 4>& taps) {
  const auto length = static_cast<float>(size);
  const float at = std::clamp(sampling.align_corners != 0 ? (coordinate + 1) / 2 * (length - 1)
                                                          : ((coordinate + 1) * length - 1) / 2,
                              -0x1p40F, 0x1p40F);
  if (std::isnan(at)) return kNowhere;
  const auto radius = static_cast<int32_t>(sampling.filter);
  const auto first = static_cast<int64_t>(radius == 0 ? std::nearbyint(at) : std::floor(at)) -
                     std::max(radius - 1, 0);
  size_t count = 0;
  for (int64_t index = first; index < first + std::max(2 * radius, 1); ++index) {
    const double distance = static_cast<double>(index) - at;
    const double weight = radius == 0   ? 1
                          : radius == 1 ? image::LinearWeight(distance)
                                        : image::CubicWeight(distance, -0.75);
    const int32_t pixel = Resolve(index, size, sampling);
    if (pixel >= 0) taps[count++] = {pixel * stride, static_cast<float>(weight)};
  }
  return {taps.data(), count};
}

// The mean of bilinear samples that are spread evenly over [start, start + length). One that lies
// more than a pixel outside is 0. `taps` has room for `size`.
Taps WeighBin(double start, double length, int32_t size, size_t stride, int32_t given_samples,
              Tap* taps) {
  if (!std::isfinite(start + length)) return kNowhere;
  const double samples = given_samples > 0 ? given_samples : std::ceil(length);
  if (samples <= 0) return {};
  const double spacing = length / samples;
  const double last = size - 1;
  // Those of a box that is far larger than the image are not visited one by one.
  const double skipped = given_samples > 0 ? 0 : std::max(std::floor((-2 - start) / spacing), 0.0);
  const double visited = given_samples > 0 ? samples : std::min(samples - skipped, 2 * last + 12);
  const auto pixel_at = [&](double position) {
    return static_cast<size_t>(std::clamp(position, 0.0, last));
  };
  const size_t first = pixel_at(std::min(start, start + length));
  const size_t count = pixel_at(std::max(start, start + length) + 1) - first + 1;
  for (size_t i = 0; i < count; ++i) taps[i] = {(first + i) * stride, 0};
  for (int64_t i = 0; static_cast<double>(i) < visited; ++i) {
    const double at = start + (skipped + static_cast<double>(i) + 0.5) * spacing;
    if (at < -1 || at > last + 1) continue;
    const size_t low = std::clamp(pixel_at(at), first, first + count - 1);
    const double beyond = std::clamp(at, 0.0, last) - low;
    taps[low - first].weight += static_cast<float>((1 - beyond) / samples);
    taps[std::min(low - first + 1, count - 1)].weight += static_cast<float>(beyond / samples);
  }
  // The pixels between the samples take no part, even if they are not finite.
  return {taps, std::remove_if(taps, taps + count, [](Tap tap) { return tap.weight == 0; })};
}

}  // namespace

OperatorPtr PrepareGridSample(Shape images, size_t points, const GridSampling& sampling) {
  const size_t rank = images.size() - 2;
  const size_t channels = images.back();
  const size_t count = images.front() * points;
  // From the innermost outwards, as a point has its coordinates.
  std::array<int32_t, 3> sizes{};
  std::reverse_copy(images.begin() + 1, images.end() - 1, sizes.begin());
  return MakeOperator([=](const Arguments& arguments) {
    ParallelFor(count, 100 + 2 * Cost{channels}, [&](size_t begin, size_t end, size_t) {
      for (size_t point = begin; point < end; ++point) {
        std::array<std::array<Tap, 4>, 3> storage;
        std::array<Taps, 3> axes;
        size_t stride = channels;
#pragma nounroll
        for (size_t i = 0; i < rank; stride *= sizes[i++]) {
          axes[rank - 1 - i] = WeighPoint(arguments.input(1)[point * rank + i], sizes[i], stride,
                                          sampling, storage[i]);
        }
        float* out = arguments.output() + point * channels;
        simd::Fill(out, channels, 0);
        AddPixels(arguments.input() + point / points * stride, {axes.data(), rank}, 1, channels,
                  out);
      }
    });
  });
}

OperatorPtr PrepareRoiAlign(const Resampling& sizes, size_t boxes, const RoiSampling& sampling) {
  const size_t channels = sizes.channels;
  const size_t bins = static_cast<size_t>(sizes.out_h) * sizes.out_w;
  const Cost cost = 200 + 4 * Cost{channels};
  ScratchLayout layout;
  const auto storage =
      layout.AddPerThread<Tap>(ThreadsFor(boxes * bins, cost), int64_t{sizes.in_h} + sizes.in_w);
  return MakeOperator(layout, [=](const Arguments& arguments) {
    ParallelFor(boxes * bins, cost, [&](size_t begin, size_t end, size_t thread) {
      for (size_t bin = begin; bin < end; ++bin) {
        // A box is left, top, right and bottom.
        const auto along = [&](size_t axis, size_t index, int32_t count, int32_t size,
                               size_t stride, Tap* taps) {
          const float* edges = arguments.input(1) + bin / bins * 4 + axis;
          const float whole = (edges[2] - edges[0]) * sampling.scale;
          const float length = (sampling.half_pixel != 0 ? whole : std::max(whole, 1.0F)) /
                               static_cast<float>(count);
          const float start = edges[0] * sampling.scale - (sampling.half_pixel != 0 ? 0.5F : 0);
          return WeighBin(start + static_cast<float>(index) * length, length, size, stride,
                          sampling.samples, taps);
        };
        Tap* taps = storage.In(arguments.scratch, thread);
        const std::array axes = {
            along(1, bin % bins / sizes.out_w, sizes.out_h, sizes.in_h, sizes.in_row(), taps),
            along(0, bin % sizes.out_w, sizes.out_w, sizes.in_w, channels, taps + sizes.in_h)};
        const size_t image = arguments.input<int32_t>(2)[bin / bins];
        float* out = arguments.output() + bin * channels;
        simd::Fill(out, channels, 0);
        AddPixels(arguments.input() + image * sizes.in_h * sizes.in_row(), axes, 1, channels, out);
      }
    });
  });
}

}  // namespace kernels::ops
