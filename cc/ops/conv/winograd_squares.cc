#include <algorithm>
#include <array>

#include "cc/ops/conv/winograd_tiling.h"
#include "cc/ops/conv/winograd_transforms.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv::winograd {
namespace {

// Tiles are multiplied a block at a time. A larger block reads the weights less often, and a
// smaller one keeps its points in the second-level cache.
constexpr size_t kMinBlockTiles = RoundUp<size_t>(10, gemm::kTileRows);
constexpr size_t kMaxBlockTiles = 2 * kMinBlockTiles;
constexpr size_t kCachedWeights = 192 << 10;

size_t TilesAlong(const WindowAxis& axis) {
  return DivideRoundingUp(axis.out, OutputSide(axis.filter));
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
  return conv.in_channels * kInputTransform + conv.out_channels * kOutputTransform +
         gemm::PaddedColumns(conv.out_channels) * kPoints * (conv.in_channels + kSum);
}

// Of the matrix that the transformed filter has for each point.
gemm::PackedLayout LayoutOf(const Convolution& conv) {
  return {conv.in_channels, conv.out_channels,
          gemm::PanelColumnsFor(conv.out_channels, conv.in_channels)};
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

  explicit Worker(const Job& job)
      : conv_(job.conv),
        x_(job.x),
        weights_(job.weights),
        epilogue_(job.epilogue),
        out_(job.out),
        scratch_(job.scratch) {}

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
  int32_t side() const { return OutputSide(conv_.window.rows.filter); }

  Corner CornerOf(size_t tile) const {
    const size_t across = TilesAlong(conv_.window.columns);
    const size_t down = TilesAlong(conv_.window.rows);
    return {tile / across / down, static_cast<int32_t>(tile / across % down) * side(),
            static_cast<int32_t>(tile % across) * side()};
  }

  // The inputs inside the image that the outputs of a tile read.
  Range InputsOf(const WindowAxis& axis, int32_t first_output) const {
    const int32_t last_output = std::min(first_output + side(), axis.out) - 1;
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
      return TransformInput(line(rows.begin), line_stride, channels, points);
    }
    simd::Fill(scratch_, kPoints * channels, 0);
    for (int32_t row = rows.begin; row < rows.end && !columns.empty(); ++row) {
      const size_t pixel = (row - window.rows.Input(corner.row)) * kSide +
                           (columns.begin - window.columns.Input(corner.column));
      simd::Copy(line(row), columns.size() * channels, scratch_ + pixel * channels);
    }
    TransformInput(scratch_, kSide * channels, channels, points);
  }

  bool WriteTile(Corner corner, const float* points) const {
    const Window& window = conv_.window;
    const size_t channels = conv_.out_channels;
    const int32_t rows = std::min(side(), window.rows.out - corner.row);
    const int32_t columns = std::min(side(), window.columns.out - corner.column);
    const size_t width = window.columns.out;
    const size_t first = (corner.image * window.rows.out + corner.row) * width + corner.column;
    // Any other tile goes by way of the scratch.
    const bool direct = rows == side() && columns == side() && out_.addend == nullptr;
    const gemm::Destination staged{scratch_, channels, out_.bias};
    const bool finite =
        TransformOutput(window.rows.filter, points, direct ? out_.At(first, 0) : staged,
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

bool ConvolveBlock(const Job& job, size_t block) {
  const size_t size = job.tiling.block_size;
  return Worker(job).Convolve(gemm::PieceAt(block * size, size, CountTiles(job.conv)));
}

}  // namespace

std::optional<Tiling> SquareTiling(const Convolution& conv) {
  const auto& [planes, rows, columns] = conv.window;
  if (columns.filter != rows.filter || columns.stride != 1 || columns.dilation != 1 ||
      std::min(conv.in_channels, conv.out_channels) < simd::kLanes) {
    return std::nullopt;
  }
  const size_t tiles = CountTiles(conv);
  const bool stays_cached = conv.in_channels * conv.out_channels <= kCachedWeights / kPoints;
  const size_t tiles_per_thread = DivideRoundingUp<size_t>(tiles, ThreadCount());
  const size_t block_tiles = std::min(RoundUp(tiles_per_thread, gemm::kTileRows),
                                      stays_cached ? kMinBlockTiles : kMaxBlockTiles);
  return Tiling{.axes = 2,
                .points = kPoints,
                .layout = LayoutOf(conv),
                .multiply_adds = tiles * CostOfTile(conv),
                .block_size = block_tiles,
                .blocks = DivideRoundingUp(tiles, block_tiles),
                .scratch_floats = kPoints * Worker::ScratchChannels(conv, block_tiles),
                .convolve_block = ConvolveBlock};
}

}  // namespace kernels::ops::conv::winograd
