#include "cc/ops/depthwise/sliding.h"

#include <algorithm>
#include <array>
#include <span>

#include "cc/ops/packed_weights.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using simd::kLanes;
using simd::Unroll;
using Floats = simd::Vec<float>;

// What the tiles of one output row share. Steps are in floats.
struct Row {
  // The first input row inside the image, its weights, and how many such rows there are.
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

struct TileKernels {
  TileKernel for_any_rows;
  TileKernel for_three_rows;
};

// Output pixels of one row, a dilation apart, whose windows therefore overlap.
struct Tile {
  TileKernels kernels;
  // Unsigned, because the first column may be padding: the others wrap back into the row.
  size_t in_offset;
  size_t out_offset;
  // A bit for each input column that is inside the image.
  uint32_t inside;
};

// Eight sums keep the multiply-add units busy. With a row of five weights and an input they still
// fit the 15 vector registers that V8 hands out on x86.
constexpr int32_t kWidest = 8;

// Adds one row of the filter to the sums of a tile, or with `kStarts` to sums that are still zero.
//
// Loads each input vector once for all the outputs that read it. In a tile of several outputs
// only the outer half-window of columns can be padding. Skipping one is a well-predicted branch, so
// borders need no more.
template <int32_t kFilter, int32_t kStride, int32_t kPixels, bool kStarts>
ALWAYS_INLINE void AddRow(simd::Cursor<const float> input, uint32_t inside, const float* weights,
                          std::array<Floats, kPixels>& sums) {
  constexpr int32_t kColumns = (kPixels - 1) * kStride + kFilter;
  std::array<Floats, kFilter> taps;
  Unroll<kFilter>([&](auto tap) INLINE_LAMBDA { taps[tap] = simd::Load(weights + tap * kLanes); });
  Unroll<kColumns>([&](auto column) INLINE_LAMBDA {
    const float* pixel = input.Next();
    constexpr bool kAtEdge =
        kPixels == 1 || column < kFilter / 2 || column >= kColumns - kFilter / 2;
    if (kAtEdge && (inside & 1U << column) == 0) [[unlikely]]
      return;
    const Floats values = simd::Load(pixel);
    Unroll<kPixels>([&](auto output) INLINE_LAMBDA {
      constexpr int32_t kTap = column - output * kStride;
      if constexpr (kTap >= 0 && kTap < kFilter) {
        sums[output] = kStarts && kTap == 0 ? values * taps[kTap]
                                            : simd::MulAdd(values, taps[kTap], sums[output]);
        simd::ComputeNow(sums[output]);
      }
    });
  });
}

// `kRows` is the row's `filter_rows`, or 0 for any number.
template <int32_t kFilter, int32_t kStride, int32_t kPixels, int32_t kRows>
MICRO_KERNEL void ConvolveTile(const Row& row, const Tile& tile) {
  constexpr size_t kRowWeights = kFilter * kLanes;
  const size_t pixel_step = row.pixel_step;
  const uint32_t inside = tile.inside;
  const float* packed = row.weights;
  for (size_t next = 0; next < row.channels; next += kLanes, packed += row.weights_per_vector) {
    // The last vector overlaps the one before it.
    const size_t channel = std::min(next, row.channels - kLanes);
    std::array<Floats, kPixels> sums{};
    simd::Cursor<const float> input_rows(row.input, tile.in_offset + channel, row.row_step);
    if constexpr (kRows > 0) {
      Unroll<kRows>([&](auto i) INLINE_LAMBDA {
        AddRow<kFilter, kStride, kPixels, i == 0>({input_rows.Next(), 0, pixel_step}, inside,
                                                  packed + i * kRowWeights, sums);
      });
    } else {
      const float* const end = packed + row.filter_rows * kRowWeights;
      for (const float* weights = packed; weights != end; weights += kRowWeights) {
        AddRow<kFilter, kStride, kPixels, false>({input_rows.Next(), 0, pixel_step}, inside,
                                                 weights, sums);
      }
    }

    const Floats bias = LoadBias(row.bias, channel);
    const Floats low = row.low;
    const Floats high = row.high;
    simd::Cursor<float> out(row.out, tile.out_offset + channel, pixel_step);
    Unroll<kPixels>([&](auto output) INLINE_LAMBDA {
      simd::Store(out.Next(), simd::Clamp(sums[output] + bias, low, high));
    });
  }
}

// Three rows of three taps are so little work that a loop over them shows. Narrow tiles are too
// rare to be worth a second kernel.
template <int32_t kFilter, int32_t kStride, int32_t kPixels>
constexpr TileKernels kKernelsOf = {
    ConvolveTile<kFilter, kStride, kPixels, 0>,
    ConvolveTile<kFilter, kStride, kPixels, (kFilter == 3 && kPixels >= 7 ? 3 : 0)>};

// Those of each width of tile.
template <int32_t kFilter, int32_t kStride>
constexpr auto kTileKernels = []<int32_t... kLess>(std::integer_sequence<int32_t, kLess...>) {
  return std::array<TileKernels, kWidest>{kKernelsOf<kFilter, kStride, kLess + 1>...};
}(std::make_integer_sequence<int32_t, kWidest>());

std::span<const TileKernels> TileKernelsFor(const WindowAxis& columns) {
  if (columns.filter == 3 && columns.stride == 1) return kTileKernels<3, 1>;
  if (columns.filter == 3 && columns.stride == 2) return kTileKernels<3, 2>;
  if (columns.filter == 5 && columns.stride == 1) return kTileKernels<5, 1>;
  if (columns.filter == 5 && columns.stride == 2) return kTileKernels<5, 2>;
  return {};
}

// Cuts the `outputs` of a row into tiles of nearly equal widths, and returns the end of those.
Tile* PlanTiles(const WindowAxis& columns, Range outputs, int32_t widest, size_t channels,
                Tile* tiles) {
  const std::span<const TileKernels> kernels = TileKernelsFor(columns);
  for (int32_t phase = 0; phase < std::min(columns.dilation, outputs.size()); ++phase) {
    const int32_t pixels = DivideRoundingUp(outputs.size() - phase, columns.dilation);
    const int32_t parts = DivideRoundingUp(pixels, widest);
    for (int32_t part = 0; part < parts; ++part) {
      const Range share = Share(pixels, part, parts);
      const int32_t first = outputs.begin + phase + share.begin * columns.dilation;
      WindowAxis reach = columns;
      reach.filter += (share.size() - 1) * columns.stride;
      const Range inside = reach.Taps(first);
      *tiles++ = {kernels[share.size() - 1], columns.Input(first) * channels, first * channels,
                  (1U << inside.end) - (1U << inside.begin)};
    }
  }
  return tiles;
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

class SlidingDepthwise final : public Operator {
 public:
  Status Prepare(const Depthwise& depthwise, Weights filter, const Fusion& fusion) {
    COUNT_PATH("depthwise/sliding");
    depthwise_ = depthwise;
    const WindowAxis& columns = depthwise.window.columns;
    const size_t channels = depthwise.channels;
    RETURN_IF_ERROR(tiles_.Allocate(columns.out));
    // A window whose centre is padding is a tile by itself.
    const Range centred = columns.Outputs(columns.filter / 2);
    Tile* end = PlanTiles(columns, {0, centred.begin}, 1, channels, tiles_.data());
    end = PlanTiles(columns, centred, kWidest, channels, end);
    end = PlanTiles(columns, {centred.end, columns.out}, 1, channels, end);
    tile_count_ = end - tiles_.data();
    epilogue_.Prepare(fusion, channels, 1, /*takes_addend=*/false, scratch());
    return filter_.Prepare(
        filter, KeyOf("depthwise", channels),
        SaturatingProduct(depthwise.taps(), RoundUp(channels, kLanes)),
        [&](const float* from, float* to) { PackWeights(from, depthwise.taps(), channels, to); },
        scratch());
  }

  bool ReadsWeights() const override { return filter_.vary(); }

  void Run(const Arguments& arguments) const override {
    const auto& [planes, rows, columns] = depthwise_.window;
    const size_t channels = depthwise_.channels;
    const size_t taps = depthwise_.taps();
    const float* weights = filter_.Get(
        arguments, [&](const float* from, float* to) { PackWeights(from, taps, channels, to); });
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);

    const size_t in_row_length = columns.in * channels;
    const size_t out_row_length = columns.out * channels;
    const Cost row_cost = SaturatingProduct(out_row_length, taps + 2) / (2 * kLanes);
    ParallelFor(depthwise_.batch * rows.out, row_cost, [&](size_t begin, size_t end, size_t) {
      for (size_t index = begin; index < end; ++index) {
        const int32_t out_row = static_cast<int32_t>(index) % rows.out;
        const Range inside = rows.Taps(out_row);
        const size_t in_row = inside.empty() ? 0 : rows.Input(out_row, inside.begin);
        const Row row{
            .input = arguments.input() + (index / rows.out * rows.in + in_row) * in_row_length,
            .weights = weights + inside.begin * columns.filter * kLanes,
            .filter_rows = inside.size(),
            .out = arguments.output() + index * out_row_length,
            .channels = channels,
            .pixel_step = columns.dilation * channels,
            .row_step = rows.dilation * in_row_length,
            .weights_per_vector = taps * kLanes,
            .bias = epilogue.bias(),
            .low = epilogue.low(),
            .high = epilogue.high()};
        const auto kernel =
            inside.size() == 3 ? &TileKernels::for_three_rows : &TileKernels::for_any_rows;
        for (const Tile& tile : std::span(tiles_.data(), tile_count_))
          (tile.kernels.*kernel)(row, tile);
        epilogue.FinishBlock(index * columns.out, columns.out, 0, channels);
      }
    });
    epilogue.Finish();
  }

 private:
  Depthwise depthwise_;
  // Those of one row.
  Buffer<Tile> tiles_;
  size_t tile_count_;
  PackedWeights filter_;
  Epilogue epilogue_;
};

bool CanSlide(const Depthwise& depthwise) {
  const WindowAxis& columns = depthwise.window.columns;
  return depthwise.layout == Layout::kNhwc && depthwise.multiplier == 1 &&
         depthwise.channels >= kLanes && (columns.stride == 1 || columns.dilation == 1) &&
         !TileKernelsFor(columns).empty();
}

}  // namespace

Cycles CostOfSliding(const Depthwise& depthwise) {
  if (!CanSlide(depthwise)) return kUnfit;
  const int32_t width = depthwise.window.columns.out;
  const float per_vector = depthwise.taps() + 4 + 25.0F / std::min(width, kWidest);
  return depthwise.out_pixels() *
         (DivideRoundingUp(depthwise.channels, kLanes) * per_vector + 100.0F / width);
}

OperatorPtr PrepareSliding(const Depthwise& depthwise, Weights filter, const Fusion& fusion) {
  DCHECK(CanSlide(depthwise) && !depthwise.output_empty());
  return Prepare<SlidingDepthwise>(depthwise, filter, fusion);
}

}  // namespace kernels::ops
