#include "cc/ops/gemm/blocking.h"

#include <algorithm>
#include <numeric>

#include "cc/ops/gemm/microkernels.h"
#include "cc/runtime/parallel_any.h"

namespace kernels::ops::gemm {

Blocking Blocking::Cut(const Sizes& sizes, size_t band_rows, size_t block_bands, size_t column_unit,
                       size_t block_units) {
  const auto& [batches, rows, depth, columns] = sizes;
  const size_t bands = DivideRoundingUp(rows, band_rows);
  const size_t units = DivideRoundingUp(columns, column_unit);
  // Threads share out the columns of a product that has too few bands to go round evenly.
  const size_t threads =
      ThreadsFor(units, CostOfMultiplyAdds(SaturatingProduct(rows, depth, column_unit)));
  const size_t all_bands = batches * bands;
  const size_t wanted_blocks =
      all_bands >= 4 * threads ? 1 : threads / std::gcd(threads, all_bands);
  const size_t block_columns =
      EvenPiece(units, std::min(block_units, DivideRoundingUp(units, wanted_blocks))) * column_unit;
  const size_t column_blocks = DivideRoundingUp(columns, block_columns);
  // Starting and storing a sum costs as much as a few steps, and few columns still fill a vector.
  const int64_t products =
      SaturatingProduct(band_rows, depth + 4, std::min(block_columns, columns + 2));
  return {.rows = rows,
          .columns = columns,
          .band_rows = band_rows,
          .bands = bands,
          .block_rows = std::min(block_bands, bands) * band_rows,
          .block_columns = block_columns,
          .column_blocks = column_blocks,
          .items = all_bands * column_blocks,
          .item_cost = CostOfMultiplyAdds(products)};
}

Blocking Blocking::ForTiles(const Sizes& sizes, size_t tile_rows, size_t block_depth) {
  // Every tile of rows passes over the same block of the right operand, which stays in the
  // second-level cache. Narrower blocks would have the rows located and read too often.
  constexpr size_t kRightBlockWords = 64 << 10;
  constexpr size_t kMinBlockPanels = 4;
  // Rows are located, and afterwards finished, several tiles at a time.
  constexpr size_t kMaxBlockRows = 48;
  constexpr size_t kLeftBlockWords = 32 << 10;
  return Cut(
      sizes, tile_rows,
      std::clamp<size_t>(kLeftBlockWords / tile_rows / block_depth, 1, kMaxBlockRows / tile_rows),
      kPanelWidth, std::max<size_t>(kRightBlockWords / kPanelWidth / block_depth, kMinBlockPanels));
}

bool Blocking::ForEach(FunctionRef<bool(size_t, size_t, Interval, Interval)> visit) const {
  return ParallelAny(items, item_cost, [&](size_t begin, size_t end, size_t thread) {
    bool any = false;
    while (begin < end) {
      const size_t strip = begin / bands;
      const size_t batch = strip / column_blocks;
      const Interval own = PieceAt(begin - strip * bands, end - begin, bands);
      any |=
          visit(thread, batch, PieceAt(own.first * band_rows, own.count * band_rows, rows),
                PieceAt((strip - batch * column_blocks) * block_columns, block_columns, columns));
      begin += own.count;
    }
    return any;
  });
}

}  // namespace kernels::ops::gemm
