// How the output of a product is cut up for the caches and the threads. An item of the parallel
// loop is a band of rows by a block of columns.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/function_ref.h"
#include "cc/ops/gemm/packing.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops::gemm {

// `depth` counts the vector multiply-adds of four sums.
struct Sizes {
  size_t batches;
  size_t rows;
  size_t depth;
  size_t columns;
};

struct Blocking {
  // Blocks have up to `block_bands` bands, and up to `block_units` units of columns.
  static Blocking Cut(const Sizes& sizes, size_t band_rows, size_t block_bands, size_t column_unit,
                      size_t block_units);

  // For tiles of `tile_rows` by a panel, whose operands have `block_depth` words at a time.
  static Blocking ForTiles(const Sizes& sizes, size_t tile_rows, size_t block_depth);

  int32_t threads() const { return ThreadsFor(items, item_cost); }

  // Calls `visit` in parallel, for parts that cover the output. Returns whether any call gave true.
  bool ForEach(
      FunctionRef<bool(size_t thread, size_t batch, Interval rows, Interval columns)> visit) const;

  size_t rows;
  size_t columns;
  size_t band_rows;
  size_t bands;
  // How many rows are multiplied at once: some whole bands.
  size_t block_rows;
  size_t block_columns;
  size_t column_blocks;
  size_t items;
  Cost item_cost;
};

}  // namespace kernels::ops::gemm
