#include "cc/ops/indexing/gather.h"

#include <algorithm>

#include "cc/base/shape.h"
#include "cc/ops/copy/bytes.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

// The same rows of each of `tables` tables, which lie one after another.
struct Picks {
  const uint8_t* in;
  uint8_t* out;
  Ints indices;
  size_t tables;
  size_t table_bytes;
  size_t row_bytes;
};

template <typename Copy>
MICRO_KERNEL void CopyPicks(const Picks& picks, Copy copy) {
  auto [in, out, indices, tables, table_bytes, row_bytes] = picks;
  for (; tables > 0; --tables, in += table_bytes) {
    for (const int32_t index : indices) {
      copy(in + index * row_bytes, out);
      out += row_bytes;
    }
  }
}

}  // namespace

void Gather(DType dtype, const void* in, const int32_t* indices, const GatherGeometry& geometry,
            void* out) {
  const size_t outer = geometry.outer;
  const size_t picks = geometry.picks;
  const size_t row_bytes = geometry.width * SizeOf(dtype);
  const size_t table_bytes = geometry.rows * row_bytes;
  const Cost row_cost = 2 + row_bytes / kBytesCopiedPerCycle;
  ParallelFor(geometry.batch * outer * picks, row_cost, [&](size_t row, size_t end, size_t) {
    while (row < end) {
      // Part of a table, or as many whole ones as share their indices.
      const size_t table = row / picks;
      const size_t first = row % picks;
      const size_t count = std::min(picks - first, end - row);
      const size_t tables =
          count < picks ? 1 : std::min(outer - table % outer, (end - row) / picks);
      const Picks part{static_cast<const uint8_t*>(in) + table * table_bytes,
                       static_cast<uint8_t*>(out) + row * row_bytes,
                       {indices + table / outer * picks + first, count},
                       tables,
                       table_bytes,
                       row_bytes};
      WithRunCopier(row_bytes, [&](auto copy) { CopyPicks(part, copy); });
      row += tables * count;
    }
  });
}

OperatorPtr PrepareGather(DType dtype, const GatherGeometry& geometry) {
  const bool is_empty =
      std::min({geometry.batch, geometry.outer, geometry.picks, geometry.width}) == 0;
  return MakeOperator([=](const Arguments& arguments) {
    if (is_empty) return;
    Gather(dtype, arguments.input<void>(), arguments.input<int32_t>(1), geometry,
           arguments.output<void>());
  });
}

}  // namespace kernels::ops
