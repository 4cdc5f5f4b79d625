#include "cc/ops/gemm/destination.h"

#include <algorithm>
#include <array>

#include "cc/simd/loops.h"

namespace kernels::ops::gemm {

MICRO_KERNEL void StoreSums(const float* sums, size_t rows, size_t columns,
                            const Destination& destination) {
  DCHECK(!destination.accumulates);
  Destination out = destination;
  out.accumulates = false;  // Takes the test out of the loop.
  if (sums == out.data && out.bias == nullptr && out.addend == nullptr &&
      out.low == -Destination::kUnbounded && out.high == Destination::kUnbounded) {
    return;
  }
  const auto store_run = [&](size_t first, size_t count, const float* bias) INLINE_LAMBDA {
    simd::ForEachVector(count, [&](size_t i, size_t lanes) INLINE_LAMBDA {
      out.Store(first + i, simd::LoadFirst(sums + first + i, lanes), LoadBias(bias, i, lanes),
                lanes);
    });
  };
  // Short rows are taken several at a time, so that they fill whole vectors.
  constexpr size_t kRowsAtOnce = 16;
  constexpr size_t kShortRow = 16;
  if (columns < kShortRow && columns == out.row_stride && rows >= kRowsAtOnce) {
    std::array<float, kRowsAtOnce * kShortRow> repeated;
    for (size_t i = 0; i < kRowsAtOnce; ++i) {
      if (out.bias != nullptr) simd::Copy(out.bias, columns, &repeated[i * columns]);
    }
    for (size_t row = 0; row < rows; row += kRowsAtOnce) {
      store_run(row * columns, std::min(kRowsAtOnce, rows - row) * columns,
                out.bias != nullptr ? repeated.data() : nullptr);
    }
    return;
  }
  for (size_t row = 0; row < rows; ++row) store_run(row * out.row_stride, columns, out.bias);
}

}  // namespace kernels::ops::gemm
