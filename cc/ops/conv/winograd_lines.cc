#include <algorithm>
#include <array>

#include "cc/ops/conv/winograd_tiling.h"
#include "cc/ops/conv/winograd_transforms.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv::winograd {
namespace {

// A block is this many output columns at most, so that its six lines stay in cache.
constexpr size_t kMaxBlockColumns = 24 * gemm::kTileRows;

// How many input columns so many `outputs` read, padding included.
size_t SpanOf(const WindowAxis& columns, size_t outputs) {
  return (outputs - 1) * columns.stride + columns.filter;
}

// Fills six lines of `length`, which start under the window of `output` in `row`.
void ReadLines(const Job& job, size_t image, int32_t row, int32_t output, size_t length,
               float* points) {
  const auto& [planes, rows, columns] = job.conv.window;
  const size_t channels = job.conv.in_channels;
  const int32_t first = columns.Input(output);
  const size_t before = std::max(-first, 0) * channels;
  const size_t end = std::min(length, (columns.in - first) * channels);
  const int32_t last_row = std::min(row + OutputSide(rows.filter), rows.out) - 1;
  const Range read{0, std::min(rows.in, rows.Input(last_row, rows.filter - 1) + 1)};
  // The last line stands in for the rows of padding until it is itself written.
  float* zeros = points + (kSide - 1) * length + before;
  std::array<const float*, kSide> lines;
  for (int32_t i = 0; i < kSide; ++i) {
    const int32_t input = rows.Input(row, i);
    const size_t pixel = (image * rows.in + input) * columns.in + std::max(first, 0);
    lines[i] = read.contains(input) ? job.x + pixel * channels : zeros;
    if (lines[i] == zeros) simd::Fill(zeros, end - before, 0);
    simd::Fill(points + i * length, before, 0);
    simd::Fill(points + i * length + end, length - end, 0);
  }
  TransformInputLines(lines, end - before, points + before, length);
}

bool ConvolveBlock(const Job& job, size_t block) {
  const auto& [planes, rows, columns] = job.conv.window;
  const gemm::PackedLayout& layout = job.tiling.layout;
  const int32_t side = OutputSide(rows.filter);
  const size_t across = DivideRoundingUp<size_t>(columns.out, job.tiling.block_size);
  const size_t down = DivideRoundingUp(rows.out, side);
  const size_t image = block / across / down;
  const int32_t row = block / across % down * side;
  const auto [column, width] =
      gemm::PieceAt(block % across * job.tiling.block_size, job.tiling.block_size, columns.out);

  const size_t in_length = SpanOf(columns, width) * job.conv.in_channels;
  const size_t out_length = width * layout.columns;
  float* inputs = job.scratch;
  float* products = inputs + kSide * in_length;
  ReadLines(job, image, row, column, in_length, inputs);
  std::array<const float*, kMaxBlockColumns> pointers;
  for (size_t point = 0; point < kSide; ++point) {
    gemm::MultiplyBlock(
        gemm::PointAtRows(inputs + point * in_length, columns.stride * job.conv.in_channels, width,
                          layout.depth, pointers.data()),
        {job.weights + point * layout.size(), layout},
        {products + point * out_length, layout.columns});
  }
  if (!TransformOutputLines(rows.filter, products, out_length)) return false;
  for (int32_t i = 0; i < std::min(side, rows.out - row); ++i) {
    const size_t pixel = (image * rows.out + row + i) * columns.out + column;
    gemm::StoreSums(products + i * out_length, width, layout.columns, job.out.At(pixel, 0));
    job.epilogue.FinishBlock(pixel, width, 0, layout.columns);
  }
  return true;
}

}  // namespace

std::optional<Tiling> LineTiling(const Convolution& conv) {
  // Lighter windows leave too little to save.
  constexpr size_t kMinDepth = 32;
  const auto& [planes, rows, columns] = conv.window;
  const size_t depth = columns.filter * conv.in_channels;
  const bool windows_touch_image =
      columns.pad < columns.filter && columns.Input(columns.out - 1) < columns.in;
  if (columns.dilation != 1 || columns.stride > columns.filter || !windows_touch_image ||
      depth < kMinDepth) {
    return std::nullopt;
  }
  const size_t width = RoundUp(gemm::EvenPiece(columns.out, kMaxBlockColumns), gemm::kTileRows);
  const size_t blocks = conv.batch * DivideRoundingUp(rows.out, OutputSide(rows.filter)) *
                        DivideRoundingUp<size_t>(columns.out, width);
  const int64_t inputs = SaturatingProduct(SpanOf(columns, width), conv.in_channels);
  const int64_t outputs = SaturatingProduct(width, conv.out_channels);
  constexpr double kBlock = 8000;
  constexpr double kInputTransform = 28;
  // With starting and storing the sums.
  constexpr double kOutputTransform = 50;
  const double block_cost = kBlock + inputs * kInputTransform + outputs * kOutputTransform +
                            gemm::PaddedColumns(conv.out_channels) * kSide * width * depth;
  return Tiling{
      .axes = 1,
      .points = kSide,
      .layout = {depth, conv.out_channels, gemm::PanelColumnsFor(conv.out_channels, depth)},
      .multiply_adds = blocks * block_cost,
      .block_size = width,
      .blocks = blocks,
      .scratch_floats = kSide * (inputs + outputs),
      .convolve_block = ConvolveBlock};
}

}  // namespace kernels::ops::conv::winograd
