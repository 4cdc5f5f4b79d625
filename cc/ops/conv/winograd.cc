// Winograd's minimal filtering, for 3×3 and 5×5 filters at stride 1. A 6×6 tile of the input gives
// 4×4 or 2×2 outputs for 36 products a pair of channels, in place of 144 or 100.
//
// Every input of a tile has a part in the rounding of all its outputs. That is harmless in a
// trained network, but shows where exact results are expected, and spreads an overflow over the
// tile. In both cases the indirect GEMM does the work instead.
#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/conv/winograd_transforms.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/nested_operator.h"
#include "cc/ops/packed_weights.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv {
namespace {

using winograd::kPoints;
using winograd::kSide;

// Tiles are multiplied a block at a time. A larger block reads the weights less often, and a
// smaller one keeps its points in the second-level cache.
constexpr size_t kMinBlockTiles = RoundUp<size_t>(10, gemm::kTileRows);
constexpr size_t kMaxBlockTiles = 2 * kMinBlockTiles;
constexpr size_t kCachedWeights = 192 << 10;

int32_t OutputSide(const Convolution& conv) {
  return winograd::OutputSide(conv.window.rows.filter);
}

size_t TilesAlong(const WindowAxis& axis) {
  return DivideRoundingUp(axis.out, winograd::OutputSide(axis.filter));
}

size_t CountTiles(const Convolution& conv) {
  return conv.batch * TilesAlong(conv.window.rows) * TilesAlong(conv.window.columns);
}

// In multiply-adds, as the products take them.
double CostOfTile(const Convolution& conv) {
  constexpr double kInputTransform = 240;
  constexpr double kOutputTransform = 170;
  // Starting and storing a sum.
  constexpr double kSum = 3;
  return conv.in_channels * kInputTransform +
         conv.out_channels * (kPoints * (conv.in_channels + kSum) + kOutputTransform);
}

// Of the matrix that the transformed filter has for each point.
gemm::PackedLayout LayoutOf(const Convolution& conv) {
  return {conv.in_channels, conv.out_channels,
          gemm::PanelColumnsFor(conv.out_channels, conv.in_channels)};
}

// People who write a filter down expect whole numbers to stay whole, a sum of positive terms to be
// positive, and a tap of zero to have no effect. A trained filter is told from its first few
// values.
bool LooksHandMade(const Convolution& conv, const float* filter) {
  const size_t tap_size = conv.in_channels * conv.out_channels;
  const std::span all(filter, conv.taps() * tap_size);
  for (size_t tap = 0; tap < conv.taps(); ++tap) {
    const auto is_zero = [](float weight) { return weight == 0; };
    if (std::ranges::all_of(all.subspan(tap * tap_size, tap_size), is_zero)) return true;
  }
  return std::ranges::all_of(all, [](float weight) { return weight == std::trunc(weight); }) ||
         std::ranges::all_of(all, [](float weight) { return weight >= 0; }) ||
         std::ranges::all_of(all, [](float weight) { return weight <= 0; });
}

// The transform treats all values of a tap alike, so packed taps give packed points. The taps are
// first put where the first points will be.
void TransformFilter(const Forward& conv, const float* filter, float* points) {
  constexpr size_t kMaxTaps = 5 * 5;
  constexpr size_t kChunk = 128;
  const size_t taps = conv.taps();
  const gemm::PackedLayout layout = LayoutOf(conv);
  const size_t size = layout.size();
  ParallelFor(taps, size, [&](size_t begin, size_t end, size_t) {
    for (size_t tap = begin; tap < end; ++tap) {
      gemm::Pack(filter, conv.FilterMatrix(), tap * conv.in_channels, layout, points + tap * size);
    }
  });

  std::array<float, kPoints * kMaxTaps> factors;
  std::array<const float*, RoundUp<size_t>(kPoints, gemm::kTileRows)> pointers;
  winograd::FilterTransform(conv.window.rows.filter, factors.data());
  const auto transform = gemm::PointAtRows(factors.data(), taps, kPoints, taps, pointers.data());
  const Cost chunk_cost = gemm::CostOfMultiplyAdds(kPoints * taps * kChunk);
  ParallelFor(DivideRoundingUp(size, kChunk), chunk_cost, [&](size_t begin, size_t end, size_t) {
    std::array<float, kMaxTaps * kChunk> copy;
    for (size_t chunk = begin; chunk < end; ++chunk) {
      const auto [first, count] = gemm::PieceAt(chunk * kChunk, kChunk, size);
      gemm::MultiplyBlock(
          transform, gemm::Pack(points, {size, 1, first}, 0, {taps, count, count}, copy.data()),
          {points + first, size});
    }
  });
}

// Where a tile's outputs start.
struct Corner {
  size_t image;
  int32_t row;
  int32_t column;
};

// Convolves blocks of tiles on one thread.
class Worker {
 public:
  static size_t EdgeTileSize(const Convolution& conv) {
    return std::max(conv.in_channels, conv.out_channels);
  }

  // `scratch` has kPoints values for each of these.
  static int64_t ScratchChannels(const Convolution& conv, int64_t block_tiles) {
    return block_tiles * (conv.in_channels + conv.out_channels) + EdgeTileSize(conv);
  }

  Worker(const Convolution& conv, const Arguments& arguments, const float* weights,
         const Epilogue::Bound& epilogue, float* scratch)
      : conv_(conv),
        x_(arguments.input()),
        weights_(weights),
        epilogue_(epilogue),
        out_(gemm::DestinationOf(arguments, conv.out_channels, epilogue)),
        scratch_(scratch) {}

  // Returns whether all the sums were finite.
  bool Convolve(gemm::Interval tiles) const {
    const size_t in_channels = conv_.in_channels;
    const size_t out_channels = conv_.out_channels;
    // Both are [tiles, kPoints, channels].
    float* inputs = scratch_ + kPoints * EdgeTileSize(conv_);
    float* products = inputs + tiles.count * kPoints * in_channels;

    for (size_t i = 0; i < tiles.count; ++i) {
      ReadTile(CornerOf(tiles.first + i), inputs + i * kPoints * in_channels);
    }
    const gemm::PackedLayout layout = LayoutOf(conv_);
    std::array<const float*, kMaxBlockTiles> pointers;
    for (size_t point = 0; point < kPoints; ++point) {
      gemm::MultiplyBlock(gemm::PointAtRows(inputs + point * in_channels, kPoints * in_channels,
                                            tiles.count, in_channels, pointers.data()),
                          {weights_ + point * layout.size(), layout},
                          {products + point * out_channels, kPoints * out_channels});
    }
    for (size_t i = 0; i < tiles.count; ++i) {
      if (!WriteTile(CornerOf(tiles.first + i), products + i * kPoints * out_channels))
        return false;
    }
    return true;
  }

 private:
  Corner CornerOf(size_t tile) const {
    const size_t across = TilesAlong(conv_.window.columns);
    const size_t down = TilesAlong(conv_.window.rows);
    return {tile / across / down, static_cast<int32_t>(tile / across % down) * OutputSide(conv_),
            static_cast<int32_t>(tile % across) * OutputSide(conv_)};
  }

  // The inputs inside the image that the outputs of a tile read.
  Range InputsOf(const WindowAxis& axis, int32_t first_output) const {
    const int32_t last_output = std::min(first_output + OutputSide(conv_), axis.out) - 1;
    return {std::max(axis.Input(first_output), 0),
            std::min(axis.Input(last_output, axis.filter - 1) + 1, axis.in)};
  }

  void ReadTile(Corner corner, float* points) const {
    const Window& window = conv_.window;
    const size_t channels = conv_.in_channels;
    const size_t line_stride = window.columns.in * channels;
    const Range rows = InputsOf(window.rows, corner.row);
    const Range columns = InputsOf(window.columns, corner.column);
    const auto line = [&](int32_t row) {
      return x_ + (corner.image * window.rows.in + row) * line_stride + columns.begin * channels;
    };
    if (rows.size() == kSide && columns.size() == kSide) {
      return winograd::TransformInput(line(rows.begin), line_stride, channels, points);
    }
    simd::Fill(scratch_, kPoints * channels, 0);
    for (int32_t row = rows.begin; row < rows.end && !columns.empty(); ++row) {
      const size_t pixel = (row - window.rows.Input(corner.row)) * kSide +
                           (columns.begin - window.columns.Input(corner.column));
      simd::Copy(line(row), columns.size() * channels, scratch_ + pixel * channels);
    }
    winograd::TransformInput(scratch_, kSide * channels, channels, points);
  }

  bool WriteTile(Corner corner, const float* points) const {
    const Window& window = conv_.window;
    const size_t channels = conv_.out_channels;
    const int32_t side = OutputSide(conv_);
    const int32_t rows = std::min(side, window.rows.out - corner.row);
    const int32_t columns = std::min(side, window.columns.out - corner.column);
    const size_t width = window.columns.out;
    const size_t first = (corner.image * window.rows.out + corner.row) * width + corner.column;
    // Any other tile goes by way of the scratch.
    const bool direct = rows == side && columns == side && out_.addend == nullptr;
    const gemm::Destination staged{scratch_, channels, out_.bias};
    const bool finite =
        winograd::TransformOutput(window.rows.filter, points, direct ? out_.At(first, 0) : staged,
                                  (direct ? width : kSide) * channels);
    for (int32_t row = 0; row < rows; ++row) {
      if (!direct) {
        gemm::Destination line = out_.At(first + row * width, 0);
        line.bias = nullptr;
        gemm::StoreSums(scratch_ + row * kSide * channels, 1, columns * channels, line);
      }
      epilogue_.FinishBlock(first + row * width, columns, 0, channels);
    }
    return finite;
  }

  const Convolution& conv_;
  const float* x_;
  const float* weights_;
  const Epilogue::Bound& epilogue_;
  gemm::Destination out_;
  // Starts with room for a tile on the edge of the image.
  float* scratch_;
};

int64_t TransformedSize(const Convolution& conv) {
  return SaturatingProduct(kPoints, LayoutOf(conv).size());
}

class WinogradConvolution final : public Operator {
 public:
  // `transformed` is empty for a filter that varies.
  Status Prepare(const Forward& conv, CachedPacking* transformed, const Fusion& fusion) {
    COUNT_PATH("conv/winograd");
    conv_ = conv;
    cached_ = std::move(*transformed);
    if (cached_.get<float>() == nullptr) transformed_ = scratch().Add<float>(TransformedSize(conv));

    const size_t tiles = CountTiles(conv);
    const bool stays_cached = conv.in_channels * conv.out_channels <= kCachedWeights / kPoints;
    const size_t tiles_per_thread = DivideRoundingUp<size_t>(tiles, ThreadCount());
    block_tiles_ = std::min(RoundUp(tiles_per_thread, gemm::kTileRows),
                            stays_cached ? kMinBlockTiles : kMaxBlockTiles);
    blocks_ = DivideRoundingUp(tiles, block_tiles_);
    block_cost_ = gemm::CostOfMultiplyAdds(static_cast<int64_t>(block_tiles_ * CostOfTile(conv)));
    threads_ = ThreadsFor(blocks_, block_cost_);
    points_ = scratch().AddPerThread<float>(threads_, kPoints,
                                            Worker::ScratchChannels(conv, block_tiles_));
    finite_ = scratch().Add<bool>(threads_);
    epilogue_.Prepare(fusion, conv.out_channels, 1, /*takes_addend=*/true, scratch());
    // It seldom runs, so it keeps no packed filter.
    return fallback_.Adopt(PrepareIndirect(conv, {}, fusion), scratch());
  }

  void Run(const Arguments& arguments) const override {
    if (TryRun(arguments)) return;
    COUNT_PATH("conv/winograd gave way");
    fallback_.Run(arguments);
  }

 private:
  bool TryRun(const Arguments& arguments) const {
    const float* weights = cached_.get<float>();
    if (weights == nullptr) {
      if (LooksHandMade(conv_, arguments.input(1))) return false;
      TransformFilter(conv_, arguments.input(1), transformed_.In(arguments.scratch));
      weights = transformed_.In(arguments.scratch);
    }
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const std::span finite(finite_.In(arguments.scratch), threads_);
    std::ranges::fill(finite, true);
    ParallelFor(blocks_, block_cost_, [&](size_t begin, size_t end, size_t thread) {
      const Worker worker(conv_, arguments, weights, epilogue,
                          points_.In(arguments.scratch, thread));
      for (size_t block = begin; block < end && finite[thread]; ++block) {
        const auto tiles = gemm::PieceAt(block * block_tiles_, block_tiles_, CountTiles(conv_));
        if (!worker.Convolve(tiles)) finite[thread] = false;
      }
    });
    if (!std::ranges::all_of(finite, std::identity())) return false;
    epilogue.Finish();
    return true;
  }

  Forward conv_;
  size_t block_tiles_;
  size_t blocks_;
  Cost block_cost_;
  int32_t threads_;
  CachedPacking cached_;
  ScratchArray<float> transformed_;
  ScratchArray<float> points_;
  ScratchArray<bool> finite_;
  Epilogue epilogue_;
  NestedOperator fallback_;
};

}  // namespace

bool WinogradPays(const Forward& conv) {
  const auto& [planes, rows, columns] = conv.window;
  const int32_t side = rows.filter;
  const auto fits = [&](const WindowAxis& axis) {
    return axis.filter == side && axis.stride == 1 && axis.dilation == 1;
  };
  if (!conv.window.is_planar() || conv.groups > 1 || (side != 3 && side != 5) || !fits(rows) ||
      !fits(columns) || std::min(conv.in_channels, conv.out_channels) < simd::kLanes) {
    return false;
  }
  // Fetching a weight from memory, and now and then preparing it, in multiply-adds.
  constexpr double kWeight = 8;
  // The margin that is worth the larger rounding error.
  constexpr double kMargin = 1.2;
  const double channel_pairs = static_cast<double>(conv.in_channels) * conv.out_channels;
  const double direct = channel_pairs * conv.taps() * (conv.out_pixels() + kWeight);
  return kMargin * (CountTiles(conv) * CostOfTile(conv) + channel_pairs * kPoints * kWeight) <
         direct;
}

OperatorPtr PrepareWinograd(const Forward& conv, Weights filter, const Fusion& fusion) {
  CachedPacking transformed;
  if (const auto* values = static_cast<const float*>(filter.data)) {
    // The entry of a hand-made filter is empty, and records that it has been looked at.
    const auto transform = [&](CacheValue& value) {
      if (LooksHandMade(conv, values)) return Status::kOk;
      Buffer<float> points;
      RETURN_IF_ERROR(points.Allocate(TransformedSize(conv)));
      TransformFilter(conv, values, points.data());
      value = {points.Release(), static_cast<size_t>(TransformedSize(conv) * sizeof(float))};
      return Status::kOk;
    };
    const CacheKey key = KeyOf("winograd", conv.reversed, conv.taps(), conv.in_channels);
    if (!transformed.Find(filter.owner, key) &&
        CacheHasRoomFor(TransformedSize(conv) * sizeof(float)) &&
        transformed.Acquire(filter.owner, key, transform) != Status::kOk) {
      return nullptr;
    }
    if (transformed.get<float>() == nullptr) return PrepareIndirect(conv, filter, fusion);
  }
  return Prepare<WinogradConvolution>(conv, &transformed, fusion);
}

}  // namespace kernels::ops::conv
