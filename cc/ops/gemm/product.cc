#include "cc/ops/gemm/product.h"

#include <algorithm>
#include <cmath>

namespace kernels::ops::gemm {
namespace {

// Every tile of rows passes over the same block of columns, which stays in the second-level cache.
constexpr size_t kColumnBlockValues = 32 << 10;

// Rows are located, and afterwards activated, several tiles at a time.
constexpr size_t kMaxBlockRows = 48;
constexpr size_t kRowBlockValues = 32 << 10;

// How many lines of `depth` values fit in `budget`; at least one.
size_t LinesWithin(size_t budget, size_t depth) {
  return std::max<size_t>(budget / std::max<size_t>(depth, 1), 1);
}

size_t ColumnsPerBlock(const PackedMatrix& right, size_t row_tiles) {
  const size_t panels = DivideRoundingUp(right.columns, kPanelWidth);
  const size_t cached_panels = LinesWithin(kColumnBlockValues / kPanelWidth, right.depth);
  const size_t blocks_for_threads = DivideRoundingUp<size_t>(ThreadCount(), row_tiles);
  const size_t blocks = std::max(DivideRoundingUp(panels, cached_panels), blocks_for_threads);
  return DivideRoundingUp(panels, blocks) * kPanelWidth;
}

}  // namespace

Destination DestinationOf(float* data, size_t row_stride, size_t first_column,
                          const Epilogue& epilogue) {
  const Write write = std::isfinite(epilogue.low()) ? Write::kClamp : Write::kStore;
  return {data, row_stride, epilogue.bias() + first_column, write, epilogue.low(), epilogue.high()};
}

Status Multiply(const Product& product, const Epilogue& epilogue) {
  const size_t depth = product.right.depth;
  const size_t columns = product.right.columns;
  const size_t row_tiles = DivideRoundingUp(product.rows, kTileRows);
  const size_t block_columns = ColumnsPerBlock(product.right, product.batches * row_tiles);
  const size_t column_blocks = DivideRoundingUp(columns, block_columns);
  const size_t block_tiles =
      std::min(LinesWithin(kRowBlockValues / kTileRows, depth), kMaxBlockRows / kTileRows);
  const size_t block_rows = std::min(block_tiles * kTileRows, product.rows);

  ThreadScratch<const float*> starts;
  ThreadScratch<float> copies;
  RETURN_IF_ERROR(starts.Allocate(product.segments, block_rows));
  if (product.copies_rows) RETURN_IF_ERROR(copies.Allocate(depth, block_rows));

  const auto multiply = [&](size_t batch, size_t column, const RowRequest& rows) {
    product.locate_rows(batch, rows);
    PackedMatrix right = product.right.Columns(column, std::min(block_columns, columns - column));
    right.data += product.right_offset(batch);
    float* out = product.out + (batch * product.rows + rows.first) * columns + column;
    MultiplyBlock(
        {rows.starts, rows.count, depth / product.segments, product.segments, rows.stride}, right,
        DestinationOf(out, columns, column, epilogue), product.dtype);
    epilogue.Activate(out, rows.count, columns, column, right.columns);
  };
  const Cost tile_cost = CostOfProducts(SaturatingProduct(kTileRows, depth + 4, block_columns));
  ParallelFor(product.batches * column_blocks * row_tiles, tile_cost,
              [&](size_t begin, size_t end, size_t thread) {
                while (begin < end) {
                  const size_t strip = begin / row_tiles;
                  const size_t tile = begin % row_tiles;
                  const size_t tiles = std::min({block_tiles, row_tiles - tile, end - begin});
                  const size_t first = tile * kTileRows;
                  multiply(strip / column_blocks, strip % column_blocks * block_columns,
                           {first, std::min(tiles * kTileRows, product.rows - first),
                            starts.For(thread), block_rows, copies.For(thread)});
                  begin += tiles;
                }
              });
  return Status::kOk;
}

}  // namespace kernels::ops::gemm
