#include "cc/ops/depthwise/sliding.h"

#include <algorithm>
#include <array>
#include <span>

#include "cc/runtime/operator_cache.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using simd::kLanes;
using simd::Unroll;
using Floats = simd::Vec<float>;

// What the tiles of one output row share. Steps are in floats.
struct Row {
  // The first input row inside the image, its weights, and how many such rows there are: 1 or more.
  const float* input;
  const float* weights;
  int32_t filter_rows;
  float* out;
  size_t channels;
  size_t pixel_step;
  size_t row_step;
  size_t weights_per_vector;
  const float* bias;
  float low;
  float high;
};

struct Tile;
using TileKernel = void (*)(const Row&, const Tile&);

// Output pixels of one row, a dilation apart, whose windows therefore overlap.
struct Tile {
  TileKernel kernel;
  // Unsigned, because the first column may be padding: the others wrap back into the row.
  size_t in_offset;
  size_t out_offset;
  // A bit for each input column that is inside the image.
  uint32_t inside;
};

// Loads each input vector once for all the outputs that read it. Only the outer half-window of
// columns can be padding, and skipping one is a well-predicted branch, so borders need no more.
template <int32_t kFilter, int32_t kStride, int32_t kPixels>
MICRO_KERNEL void ConvolveTile(const Row& row, const Tile& tile) {
  constexpr int32_t kColumns = (kPixels - 1) * kStride + kFilter;
  const size_t pixel_step = row.pixel_step;
  const uint32_t inside = tile.inside;
  const float* packed = row.weights;
  for (size_t next = 0; next < row.channels; next += kLanes, packed += row.weights_per_vector) {
    // The last vector overlaps the one before it.
    const size_t channel = std::min(next, row.channels - kLanes);
    std::array<Floats, kPixels> sums;
    sums.fill(simd::Load(row.bias + channel));

    simd::Cursor<const float> input_rows(row.input, tile.in_offset + channel, row.row_step);
    const float* weights = packed;
    const float* const weights_end = packed + row.filter_rows * kFilter * kLanes;
    do {
      std::array<Floats, kFilter> taps;
      Unroll<kFilter>([&](auto tap)
                          INLINE_LAMBDA { taps[tap] = simd::Load(weights + tap * kLanes); });
      simd::Cursor<const float> input(input_rows.Next(), 0, pixel_step);
      Unroll<kColumns>([&](auto column) INLINE_LAMBDA {
        const float* pixel = input.Next();
        constexpr bool kAtEdge = column < kFilter / 2 || column >= kColumns - kFilter / 2;
        if (kAtEdge && (inside & 1U << column) == 0) [[unlikely]]
          return;
        const Floats values = simd::Load(pixel);
        Unroll<kPixels>([&](auto output) INLINE_LAMBDA {
          constexpr int32_t kTap = column - output * kStride;
          if constexpr (kTap >= 0 && kTap < kFilter) {
            sums[output] = simd::MulAdd(values, taps[kTap], sums[output]);
            simd::ComputeNow(sums[output]);
          }
        });
      });
      weights += kFilter * kLanes;
    } while (weights != weights_end);

    const Floats low = row.low;
    const Floats high = row.high;
    simd::Cursor<float> out(row.out, tile.out_offset + channel, pixel_step);
    Unroll<kPixels>([&](auto output) INLINE_LAMBDA {
      simd::Store(out.Next(), simd::Clamp(sums[output], low, high));
    });
  }
}

// Eight sums keep the multiply-add units busy. With a row of five weights and an input they still
// fit the 15 vector registers that V8 hands out on x86.
constexpr int32_t kWidest = 8;

// A kernel for each width of tile.
template <int32_t kFilter, int32_t kStride>
constexpr auto kTileKernels = []<int32_t... kLess>(std::integer_sequence<int32_t, kLess...>) {
  return std::array<TileKernel, kWidest>{ConvolveTile<kFilter, kStride, kLess + 1>...};
}(std::make_integer_sequence<int32_t, kWidest>());

std::span<const TileKernel> TileKernelsFor(const WindowAxis& columns) {
  if (columns.filter == 3 && columns.stride == 1) return kTileKernels<3, 1>;
  if (columns.filter == 3 && columns.stride == 2) return kTileKernels<3, 2>;
  if (columns.filter == 5 && columns.stride == 1) return kTileKernels<5, 1>;
  if (columns.filter == 5 && columns.stride == 2) return kTileKernels<5, 2>;
  return {};
}

// Cuts a row into tiles of nearly equal widths. Returns how many; there is room for one a pixel.
size_t PlanTiles(const WindowAxis& columns, size_t channels, Tile* tiles) {
  const std::span<const TileKernel> kernels = TileKernelsFor(columns);
  size_t count = 0;
  for (int32_t phase = 0; phase < std::min(columns.dilation, columns.out); ++phase) {
    const int32_t pixels = DivideRoundingUp(columns.out - phase, columns.dilation);
    const int32_t parts = DivideRoundingUp(pixels, static_cast<int32_t>(kernels.size()));
    for (int32_t part = 0; part < parts; ++part) {
      const Range share = Share(pixels, part, parts);
      const int32_t first = phase + share.begin * columns.dilation;
      WindowAxis reach = columns;
      reach.filter += (share.size() - 1) * columns.stride;
      const Range inside = reach.Taps(first);
      tiles[count++] = {kernels[share.size() - 1], columns.Input(first) * channels,
                        first * channels, (1U << inside.end) - (1U << inside.begin)};
    }
  }
  return count;
}

// To [vector of channels, tap, lane], so that a tile reads weights in order.
void PackWeights(const float* filter, size_t taps, size_t channels, float* packed) {
  for (size_t next = 0; next < channels; next += kLanes) {
    const float* weights = filter + std::min(next, channels - kLanes);
    for (size_t tap = 0; tap < taps; ++tap, packed += kLanes) {
      simd::Store(packed, simd::Load(weights + tap * channels));
    }
  }
}

}  // namespace

bool CanSlide(const Depthwise& depthwise) {
  const WindowAxis columns = depthwise.window.columns();
  const auto centres_inside = [](const WindowAxis& axis) {
    return axis.Outputs(axis.filter / 2).size() == axis.out;
  };
  return depthwise.layout == Layout::kNhwc && depthwise.multiplier == 1 &&
         depthwise.channels >= kLanes && (columns.stride == 1 || columns.dilation == 1) &&
         centres_inside(depthwise.window.rows()) && centres_inside(columns) &&
         !TileKernelsFor(columns).empty();
}

Status ConvolveSliding(const Depthwise& depthwise, const float* x, const Tensor& filter,
                       const Epilogue& epilogue, float* out) {
  static constexpr char kFormat[] = "depthwise";
  const WindowAxis rows = depthwise.window.rows();
  const WindowAxis columns = depthwise.window.columns();
  const size_t channels = depthwise.channels;
  const size_t taps = depthwise.taps();
  CacheLease packed;
  Buffer<Tile> tiles;
  RETURN_IF_ERROR(packed.AcquirePacked(
      filter, {kFormat, {depthwise.channels}}, SaturatingProduct(taps, RoundUp(channels, kLanes)),
      [&](float* to) { PackWeights(static_cast<const float*>(filter.data), taps, channels, to); }));
  RETURN_IF_ERROR(tiles.Allocate(columns.out));
  const std::span plan(tiles.data(), PlanTiles(columns, channels, tiles.data()));

  const size_t in_row_length = columns.in * channels;
  const size_t out_row_length = columns.out * channels;
  const Cost row_cost = SaturatingProduct(out_row_length, taps + 2) / (2 * kLanes);
  ParallelFor(depthwise.batch * rows.out, row_cost, [&](size_t begin, size_t end, size_t) {
    for (size_t index = begin; index < end; ++index) {
      const int32_t out_row = static_cast<int32_t>(index) % rows.out;
      const Range inside = rows.Taps(out_row);
      const size_t in_row = rows.Input(out_row, inside.begin);
      const Row row{.input = x + (index / rows.out * rows.in + in_row) * in_row_length,
                    .weights = packed.get<float>() + inside.begin * columns.filter * kLanes,
                    .filter_rows = inside.size(),
                    .out = out + index * out_row_length,
                    .channels = channels,
                    .pixel_step = columns.dilation * channels,
                    .row_step = rows.dilation * in_row_length,
                    .weights_per_vector = taps * kLanes,
                    .bias = epilogue.bias(),
                    .low = epilogue.low(),
                    .high = epilogue.high()};
      for (const Tile& tile : plan) tile.kernel(row, tile);
      epilogue.Activate(row.out, columns.out, channels, 0, depthwise.channels);
    }
  });
  return Status::kOk;
}

}  // namespace kernels::ops
