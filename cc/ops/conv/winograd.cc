#include "cc/ops/conv/winograd.h"

#include <algorithm>
#include <array>

#include "cc/ops/conv/winograd_transforms.h"
#include "cc/ops/gemm/matmul.h"
#include "cc/ops/gemm/product.h"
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

size_t TilesAlong(const WindowAxis& axis) {
  return DivideRoundingUp(axis.out, winograd::OutputSide(axis.filter));
}

size_t CountTiles(const Convolution& conv) {
  return conv.batch * TilesAlong(conv.rows) * TilesAlong(conv.columns);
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

// Makes a packed matrix [in_channels, out_channels] for each point.
Status TransformFilter(const Convolution& conv, const float* filter, CacheValue& value) {
  std::array<float, kPoints * 5 * 5> transform;
  winograd::FilterTransform(conv.rows.filter, transform.data());
  const size_t matrix_size = conv.in_channels * conv.out_channels;
  Buffer<float> taps;
  Buffer<float> points;
  Epilogue none;
  RETURN_IF_ERROR(taps.Allocate(conv.taps(), matrix_size));
  RETURN_IF_ERROR(points.Allocate(kPoints, matrix_size));
  RETURN_IF_ERROR(none.Prepare({}, matrix_size));
  // The transform treats all values of a tap alike, so packed taps give packed points.
  gemm::PackAll({filter, conv.in_channels, conv.out_channels}, conv.taps(), taps.data());
  RETURN_IF_ERROR(MatMul({.a = transform.data(),
                          .b = {taps.data()},
                          .out = points.data(),
                          .rows = kPoints,
                          .depth = conv.taps(),
                          .columns = matrix_size},
                         none));
  value = {.data = points.Release(), .bytes = kPoints * matrix_size * sizeof(float)};
  return Status::kOk;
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

  Worker(const Convolution& conv, const float* x, const float* weights, const Epilogue& epilogue,
         float* out, float* scratch)
      : conv_(conv), x_(x), weights_(weights), epilogue_(epilogue), out_(out), scratch_(scratch) {}

  void Convolve(size_t first_tile, size_t tiles) const {
    const size_t in_channels = conv_.in_channels;
    const size_t out_channels = conv_.out_channels;
    // Both are [tiles, kPoints, channels].
    float* inputs = scratch_ + kPoints * EdgeTileSize(conv_);
    float* products = inputs + tiles * kPoints * in_channels;

    for (size_t i = 0; i < tiles; ++i) {
      ReadTile(CornerOf(first_tile + i), inputs + i * kPoints * in_channels);
    }
    std::array<const float*, kMaxBlockTiles> starts;
    for (size_t point = 0; point < kPoints; ++point) {
      gemm::PointAtRows(inputs + point * in_channels, kPoints * in_channels, tiles, starts.data());
      gemm::MultiplyBlock(
          {starts.data(), tiles, in_channels},
          {weights_ + point * in_channels * out_channels, in_channels, out_channels},
          {products + point * out_channels, kPoints * out_channels});
    }
    for (size_t i = 0; i < tiles; ++i) {
      WriteTile(CornerOf(first_tile + i), products + i * kPoints * out_channels);
    }
  }

 private:
  int32_t output_side() const { return winograd::OutputSide(conv_.rows.filter); }

  Corner CornerOf(size_t tile) const {
    const size_t across = TilesAlong(conv_.columns);
    const size_t down = TilesAlong(conv_.rows);
    return {tile / across / down, static_cast<int32_t>(tile / across % down) * output_side(),
            static_cast<int32_t>(tile % across) * output_side()};
  }

  // The inputs inside the image that the outputs of a tile read.
  Range InputsOf(const WindowAxis& axis, int32_t first_output) const {
    const int32_t last_output = std::min(first_output + output_side(), axis.out) - 1;
    return {std::max(axis.Input(first_output), 0),
            std::min(axis.Input(last_output, axis.filter - 1) + 1, axis.in)};
  }

  void ReadTile(Corner corner, float* points) const {
    const size_t channels = conv_.in_channels;
    const size_t line_stride = conv_.columns.in * channels;
    const Range rows = InputsOf(conv_.rows, corner.row);
    const Range columns = InputsOf(conv_.columns, corner.column);
    const auto line = [&](int32_t row) {
      return x_ + (corner.image * conv_.rows.in + row) * line_stride + columns.begin * channels;
    };
    if (rows.size() == kSide && columns.size() == kSide) {
      return winograd::TransformInput(line(rows.begin), line_stride, channels, points);
    }
    simd::Fill(scratch_, kPoints * channels, 0);
    for (int32_t row = rows.begin; row < rows.end && !columns.empty(); ++row) {
      const size_t pixel = (row - conv_.rows.Input(corner.row)) * kSide +
                           (columns.begin - conv_.columns.Input(corner.column));
      simd::Copy(line(row), columns.size() * channels, scratch_ + pixel * channels);
    }
    winograd::TransformInput(scratch_, kSide * channels, channels, points);
  }

  void WriteTile(Corner corner, const float* points) const {
    const size_t channels = conv_.out_channels;
    const size_t line_stride = conv_.columns.out * channels;
    const int32_t rows = std::min(output_side(), conv_.rows.out - corner.row);
    const int32_t columns = std::min(output_side(), conv_.columns.out - corner.column);
    float* first = out_ + (corner.image * conv_.rows.out + corner.row) * line_stride +
                   corner.column * channels;
    const bool whole = rows == output_side() && columns == output_side();
    winograd::TransformOutput(conv_.rows.filter, points, channels, epilogue_,
                              whole ? first : scratch_, whole ? line_stride : kSide * channels);
    for (int32_t row = 0; row < rows; ++row) {
      float* line = first + row * line_stride;
      if (!whole) simd::Copy(scratch_ + row * kSide * channels, columns * channels, line);
      epilogue_.Activate(line, columns, channels, 0, channels);
    }
  }

  const Convolution& conv_;
  const float* x_;
  const float* weights_;
  const Epilogue& epilogue_;
  float* out_;
  // Starts with room for a tile on the edge of the image.
  float* scratch_;
};

}  // namespace

bool WinogradPays(const Convolution& conv) {
  const int32_t side = conv.rows.filter;
  const auto fits = [&](const WindowAxis& axis) {
    return axis.filter == side && axis.stride == 1 && axis.dilation == 1;
  };
  if (!conv.is_planar() || (side != 3 && side != 5) || !fits(conv.rows) || !fits(conv.columns) ||
      std::min(conv.in_channels, conv.out_channels) < simd::kLanes) {
    return false;
  }
  // Fetching a weight from memory, and now and then preparing it, in multiply-adds.
  constexpr double kWeight = 8;
  // The margin that is worth the larger rounding error.
  constexpr double kMargin = 1.2;
  const double channel_pairs = static_cast<double>(conv.in_channels) * conv.out_channels;
  const double direct = channel_pairs * conv.taps() * (conv.batch * conv.out_pixels() + kWeight);
  return kMargin * (CountTiles(conv) * CostOfTile(conv) + channel_pairs * kPoints * kWeight) <
         direct;
}

Status Winograd(const Convolution& conv, const float* x, const Weights& filter,
                const Epilogue& epilogue, float* out) {
  const CacheKey key{
      "winograd", {filter.arrangement, conv.rows.filter, static_cast<int32_t>(conv.in_channels)}};
  CacheLease weights;
  RETURN_IF_ERROR(weights.Acquire(*filter.source, key, [&](CacheValue& value) {
    return TransformFilter(conv, filter.data, value);
  }));

  const size_t tiles = CountTiles(conv);
  const bool weights_stay_cached = conv.in_channels * conv.out_channels <= kCachedWeights / kPoints;
  const size_t tiles_per_thread = DivideRoundingUp<size_t>(tiles, ThreadCount());
  const size_t block_tiles = std::min(RoundUp(tiles_per_thread, gemm::kTileRows),
                                      weights_stay_cached ? kMinBlockTiles : kMaxBlockTiles);
  ThreadScratch<float> scratch;
  RETURN_IF_ERROR(scratch.Allocate(kPoints, Worker::ScratchChannels(conv, block_tiles)));

  const size_t blocks = DivideRoundingUp(tiles, block_tiles);
  const Cost block_cost =
      gemm::CostOfProducts(static_cast<int64_t>(block_tiles * CostOfTile(conv)));
  ParallelFor(blocks, block_cost, [&](size_t begin, size_t end, size_t thread) {
    const Worker worker(conv, x, weights.get<float>(), epilogue, out, scratch.For(thread));
    for (size_t first = begin * block_tiles; first < end * block_tiles; first += block_tiles) {
      worker.Convolve(first, std::min(block_tiles, tiles - first));
    }
  });
  return Status::kOk;
}

}  // namespace kernels::ops::conv
