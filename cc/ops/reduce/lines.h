#pragma once

#include <algorithm>
#include <cstddef>

#include "cc/base/arithmetic.h"
#include "cc/base/function_ref.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {

// A tensor seen from one of its axes, as [outer, length, inner].
struct Lines {
  size_t outer;
  size_t length;
  size_t inner;
};

constexpr size_t kBatchRows = 256;

// Calls `body(first, count)` in parallel, for batches that cover `rows` rows. They are small, so
// that V8 can switch to optimised code between them.
inline void ForEachBatch(size_t rows, Cost row_cost,
                         FunctionRef<void(size_t first, size_t count)> body) {
  ParallelFor(rows, row_cost, [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; row += kBatchRows)
      body(row, std::min(kBatchRows, end - row));
  });
}

// The most columns that are walked down together. Their running results stay in the nearest cache.
constexpr size_t kStripWidth = 1024;

// Calls `body(slab, column, width)` in parallel, for strips that cover the `inner` columns of each
// of `slabs` slabs. `column_cost` is for a vector of columns.
inline void ForEachStrip(size_t slabs, size_t inner, Cost column_cost,
                         FunctionRef<void(size_t slab, size_t column, size_t width)> body) {
  const size_t strips = DivideRoundingUp(inner, kStripWidth);
  const Cost cost = column_cost * DivideRoundingUp(inner / strips, 4);
  ParallelFor(slabs * strips, cost, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i) {
      const size_t column = i % strips * kStripWidth;
      body(i / strips, column, std::min(kStripWidth, inner - column));
    }
  });
}

}  // namespace kernels::ops
