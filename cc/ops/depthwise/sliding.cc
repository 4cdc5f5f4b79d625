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
  size_t taps;
  const float* bias;
  float low;
  float high;
};

// Output pixels of one row, a dilation apart, whose windows therefore overlap.
struct Tile {
  // In pixels. A tile of none ends the row.
  int32_t width;
  // Unsigned, because the first column may be padding: the others wrap back into the row.
  size_t in_offset;
  size_t out_offset;
  // A bit for each input column that is inside the image.
  uint32_t inside;
};

// Eight sums keep the multiply-add units busy. With six weights and an input they just fit the 15
// vector registers that V8 hands out on x86.
constexpr int32_t kSums = 8;

// The sums of `kPixels` outputs, for `kVectors` adjacent vectors of channels. V8's revectoriser
// makes one of two such vectors, if each access to them has one address and a constant offset.
template <int32_t kFilter, int32_t kStride, int32_t kPixels, int32_t kVectors>
class Sums {
 public:
  static constexpr size_t kChannels = kVectors * kLanes;

  // Adds one row of the filter, or with `kStarts` the first.
  template <bool kStarts>
  ALWAYS_INLINE void AddRow(const float* input, size_t step, uint32_t inside,
                            const float* weights) {
    // Five pairs of weights do not fit the registers at once.
    if constexpr (kFilter == 3 || kVectors == 1) {
      AddTaps<kStarts, 0, kFilter, 1>(input, step, inside, weights);
    } else if constexpr (kStride == 1) {
      AddTaps<kStarts, 0, 3, 1>(input, step, inside, weights);
      AddTaps<kStarts, 3, 5, 1>(input, step, inside, weights);
    } else {
      AddTaps<kStarts, 0, 5, 2>(input, step, inside, weights);
      AddTaps<kStarts, 1, 4, 2>(input, step, inside, weights);
    }
  }

  ALWAYS_INLINE void Store(const Row& row, size_t offset, size_t channel) const {
    std::array<Floats, kVectors> bias{};
    if (row.bias != nullptr) {
      const float* const from = row.bias + channel;
      Unroll<kVectors>([&](auto v) INLINE_LAMBDA { bias[v] = simd::Load(from + v * kLanes); });
    }
    const Floats low = row.low;
    const Floats high = row.high;
    simd::Cursor<float> out(row.out, offset + channel, row.pixel_step);
    Unroll<kPixels>([&](auto output) INLINE_LAMBDA {
      float* const to = out.Next();
      Unroll<kVectors>([&](auto v) INLINE_LAMBDA {
        simd::Store(to + v * kLanes, simd::Clamp(sums_[output][v] + bias[v], low, high));
      });
    });
  }

 private:
  // Adds every `kEvery`-th tap from `kBegin` up to `kEnd`, and loads each input once for all the
  // outputs that read it. In a tile of several outputs only the outer half-window of columns can be
  // padding. Skipping one is a well-predicted branch, so borders need no more.
  template <bool kStarts, int32_t kBegin, int32_t kEnd, int32_t kEvery>
  ALWAYS_INLINE void AddTaps(const float* first, size_t step, uint32_t inside,
                             const float* weights) {
    constexpr int32_t kLastWindow = (kPixels - 1) * kStride;
    std::array<std::array<Floats, kVectors>, kFilter> taps;
    Unroll<DivideRoundingUp(kEnd - kBegin, kEvery)>([&](auto i) INLINE_LAMBDA {
      constexpr int32_t kTap = kBegin + i * kEvery;
      Unroll<kVectors>([&](auto v) INLINE_LAMBDA {
        taps[kTap][v] = simd::Load(weights + kTap * kChannels + v * kLanes);
      });
    });
    simd::Cursor<const float> input(first, kBegin * step, kEvery * step);
    Unroll<DivideRoundingUp(kLastWindow + kEnd - kBegin, kEvery)>([&](auto i) INLINE_LAMBDA {
      constexpr int32_t kColumn = kBegin + i * kEvery;
      constexpr bool kAtEdge =
          kPixels == 1 || kColumn < kFilter / 2 || kColumn > kLastWindow + kFilter / 2;
      const float* const pixel = input.Next();
      if (kAtEdge && (inside & 1U << kColumn) == 0) [[unlikely]] {
        return;
      }
      Unroll<kVectors>([&](auto v) INLINE_LAMBDA {
        const Floats values = simd::Load(pixel + v * kLanes);
        Unroll<kPixels>([&](auto output) INLINE_LAMBDA {
          constexpr int32_t kTap = kColumn - output * kStride;
          if constexpr (kTap >= kBegin && kTap < kEnd) {
            Floats& sum = sums_[output][v];
            sum = kStarts && kTap == 0 ? values * taps[kTap][v]
                                       : simd::MulAdd(values, taps[kTap][v], sum);
            simd::ComputeNow(sum);
          }
        });
      });
    });
  }

  std::array<std::array<Floats, kVectors>, kPixels> sums_{};
};

// Makes the tiles from `tile` on that have its width, and returns the next. `kRows` is the row's
// `filter_rows`, or 0 for any number.
template <int32_t kFilter, int32_t kStride, int32_t kPixels, int32_t kVectors, int32_t kRows>
MICRO_KERNEL const Tile* ConvolveTiles(const Row& row, const Tile* tile) {
  constexpr size_t kChannels = kVectors * kLanes;
  const size_t step = row.pixel_step;
  do {
    const uint32_t inside = tile->inside;
    const float* packed = row.weights;
    size_t next = 0;
    do {
      // The last channels overlap those before them.
      const size_t channel = std::min(next, row.channels - kChannels);
      Sums<kFilter, kStride, kPixels, kVectors> sums;
      simd::Cursor<const float> input(row.input, tile->in_offset + channel, row.row_step);
      if constexpr (kRows > 0) {
        Unroll<kRows>([&](auto i) INLINE_LAMBDA {
          sums.template AddRow<i == 0>(input.Next(), step, inside,
                                       packed + i * kFilter * kChannels);
        });
      } else {
        simd::Cursor<const float> weights(packed, 0, kFilter * kChannels);
        for (int32_t left = row.filter_rows; left > 0; --left) {
          sums.template AddRow<false>(input.Next(), step, inside, weights.Next());
        }
      }
      sums.Store(row, tile->out_offset, channel);
      packed += row.taps * kChannels;
    } while ((next += kChannels) < row.channels);
  } while ((++tile)->width == kPixels);
  return tile;
}

struct TileKernels {
  using Kernel = const Tile* (*)(const Row&, const Tile*);

  Kernel for_any_rows;
  Kernel for_three_rows;
};

// Three rows of three taps are so little work that a loop over them shows. Narrow tiles are too
// rare to be worth a second kernel.
template <int32_t kFilter, int32_t kStride, int32_t kPixels, int32_t kVectors>
constexpr TileKernels kKernelsOf = {
    ConvolveTiles<kFilter, kStride, kPixels, kVectors, 0>,
    ConvolveTiles<kFilter, kStride, kPixels, kVectors, (kFilter == 3 && kPixels >= 3 ? 3 : 0)>};

// By the width of a tile, from 1. The narrow ones take pairs of vectors, and the widest single
// ones.
template <int32_t kFilter, int32_t kStride>
constexpr std::array kTileKernels = {kKernelsOf<kFilter, kStride, 1, 2>,
                                     kKernelsOf<kFilter, kStride, 2, 2>,
                                     kKernelsOf<kFilter, kStride, 3, 2>,
                                     kKernelsOf<kFilter, kStride, 4, 2>,
                                     TileKernels{},
                                     TileKernels{},
                                     kKernelsOf<kFilter, kStride, 7, 1>,
                                     kKernelsOf<kFilter, kStride, 8, 1>};

std::span<const TileKernels> TileKernelsFor(const WindowAxis& columns) {
  if (columns.filter == 3 && columns.stride == 1) return kTileKernels<3, 1>;
  if (columns.filter == 3 && columns.stride == 2) return kTileKernels<3, 2>;
  if (columns.filter == 5 && columns.stride == 1) return kTileKernels<5, 1>;
  if (columns.filter == 5 && columns.stride == 2) return kTileKernels<5, 2>;
  return {};
}

// The outputs whose window has its centre in the image.
Range Centred(const WindowAxis& columns) { return columns.Outputs(columns.filter / 2); }

// A full tile takes so many channels of so many pixels at once.
struct TileShape {
  int32_t channels;
  int32_t pixels;
};

// Pairs of vectors, unless single ones leave much less of the tiles unused. Has no channels if
// neither fits.
TileShape ShapeFor(const Depthwise& depthwise) {
  const WindowAxis& columns = depthwise.window.columns;
  const int64_t width = columns.out;
  const int32_t vectors = DivideRoundingUp(depthwise.channels, kLanes);
  const TileShape pairs{depthwise.channels >= 2 * kLanes ? 2 * kLanes : 0, kSums / 2};
  const TileShape singles{kLanes,
                          RoundUp(width, kSums - 1) < RoundUp(width, kSums) ? kSums - 1 : kSums};
  if (depthwise.channels < kLanes || Centred(columns).size() < width ||
      width / columns.dilation < singles.pixels) {
    return pairs;
  }
  // Long sums wait for their own results, so there a narrow tile takes as long as a full one.
  const bool waits = columns.filter == 5 && columns.stride == 1;
  const double by_pairs = 1.0 * RoundUp(vectors, 2) * RoundUp(width, waits ? pairs.pixels : 1);
  const double by_singles = 1.0 * vectors * RoundUp(width, singles.pixels);
  return pairs.channels == 0 || by_singles < 0.9 * by_pairs ? singles : pairs;
}

// Cuts the `outputs` of a row into tiles, and returns the end of those. Tiles of pairs have nearly
// equal widths, the wider first. The others are all full, so the last may overlap.
Tile* PlanTiles(const WindowAxis& columns, Range outputs, TileShape shape, size_t channels,
                Tile* tiles) {
  for (int32_t phase = 0; phase < std::min(columns.dilation, outputs.size()); ++phase) {
    const int32_t pixels = DivideRoundingUp(outputs.size() - phase, columns.dilation);
    for (int32_t done = 0, left = DivideRoundingUp(pixels, shape.pixels); left > 0; --left) {
      const int32_t width =
          shape.channels == kLanes ? shape.pixels : DivideRoundingUp(pixels - done, left);
      const int32_t first =
          outputs.begin + phase + std::min(done, pixels - width) * columns.dilation;
      WindowAxis reach = columns;
      reach.filter += (width - 1) * columns.stride;
      const Range inside = reach.Taps(first);
      *tiles++ = {width, columns.Input(first) * channels, first * channels,
                  (1U << inside.end) - (1U << inside.begin)};
      done += width;
    }
  }
  return tiles;
}

// To [group of channels, tap, channel], so that a tile reads weights in order.
void PackWeights(const float* filter, size_t taps, size_t channels, size_t group, float* packed) {
  for (size_t next = 0; next < channels; next += group) {
    const float* weights = filter + std::min(next, channels - group);
    for (size_t tap = 0; tap < taps; ++tap, packed += group, weights += channels) {
      simd::Store(packed, simd::Load(weights));
      simd::Store(packed + group - kLanes, simd::Load(weights + group - kLanes));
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
    const TileShape shape = ShapeFor(depthwise);
    const TileShape one_pixel{shape.channels, 1};
    group_ = shape.channels;
    RETURN_IF_ERROR(tiles_.Allocate(int64_t{columns.out} + 1));
    // A window whose centre is padding is a tile by itself.
    const Range centred = Centred(columns);
    Tile* end = PlanTiles(columns, {0, centred.begin}, one_pixel, channels, tiles_.data());
    end = PlanTiles(columns, centred, shape, channels, end);
    end = PlanTiles(columns, {centred.end, columns.out}, one_pixel, channels, end);
    end->width = 0;
    epilogue_.Prepare(fusion, channels, 1, /*takes_addend=*/false, scratch());
    return filter_.Prepare(
        filter, KeyOf("depthwise", channels, group_),
        SaturatingProduct(depthwise.taps(), RoundUp(channels, group_)),
        [&](const float* from, float* to) {
          PackWeights(from, depthwise.taps(), channels, group_, to);
        },
        scratch());
  }

  bool ReadsWeights() const override { return filter_.vary(); }

  void Run(const Arguments& arguments) const override {
    const auto& [planes, rows, columns] = depthwise_.window;
    const size_t channels = depthwise_.channels;
    const size_t taps = depthwise_.taps();
    const float* weights = filter_.Get(arguments, [&](const float* from, float* to) {
      PackWeights(from, taps, channels, group_, to);
    });
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);

    const std::span<const TileKernels> kernels = TileKernelsFor(columns);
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
            .weights = weights + inside.begin * columns.filter * group_,
            .filter_rows = inside.size(),
            .out = arguments.output() + index * out_row_length,
            .channels = channels,
            .pixel_step = columns.dilation * channels,
            .row_step = rows.dilation * in_row_length,
            .taps = taps,
            .bias = epilogue.bias(),
            .low = epilogue.low(),
            .high = epilogue.high()};
        const auto kernel =
            inside.size() == 3 ? &TileKernels::for_three_rows : &TileKernels::for_any_rows;
        for (const Tile* tile = tiles_.data(); tile->width > 0;) {
          tile = (kernels[tile->width - 1].*kernel)(row, tile);
        }
        epilogue.FinishBlock(index * columns.out, columns.out, 0, channels);
      }
    });
    epilogue.Finish();
  }

 private:
  Depthwise depthwise_;
  // How many channels a tile takes at once.
  size_t group_;
  // Those of one row.
  Buffer<Tile> tiles_;
  PackedWeights filter_;
  Epilogue epilogue_;
};

bool CanSlide(const Depthwise& depthwise) {
  const WindowAxis& columns = depthwise.window.columns;
  return depthwise.layout == Layout::kNhwc && depthwise.multiplier == 1 &&
         (columns.stride == 1 || columns.dilation == 1) && !TileKernelsFor(columns).empty() &&
         ShapeFor(depthwise).channels > 0;
}

}  // namespace

Cycles CostOfSliding(const Depthwise& depthwise) {
  if (!CanSlide(depthwise)) return kUnfit;
  const int32_t width = depthwise.window.columns.out;
  const float per_vector = depthwise.taps() + 4 + 25.0F / std::min(width, kSums);
  return depthwise.out_pixels() *
         (DivideRoundingUp(depthwise.channels, kLanes) * per_vector + 100.0F / width);
}

OperatorPtr PrepareSliding(const Depthwise& depthwise, Weights filter, const Fusion& fusion) {
  DCHECK(CanSlide(depthwise) && !depthwise.output_empty());
  return Prepare<SlidingDepthwise>(depthwise, filter, fusion);
}

}  // namespace kernels::ops
