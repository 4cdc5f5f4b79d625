#include "cc/ops/indexing/placement.h"

#include "cc/ops/copy/bytes.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/indexing/scatter.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

// For any dtype but complex64.
void MoveElement(size_t bytes, const void* from, uint8_t* to) {
  if (bytes == 1) return Move<1>(static_cast<const uint8_t*>(from), to);
  Move<4>(static_cast<const uint8_t*>(from), to);
}

const void* OneOf(DType dtype) {
  static constexpr float kFloat = 1;
  static constexpr int32_t kInteger = 1;  // Little-endian, so its first byte is a true.
  return dtype == DType::kFloat32 ? static_cast<const void*>(&kFloat) : &kInteger;
}

}  // namespace

void OneHot(DType dtype, Ints indices, int32_t depth, const void* on, const void* off, void* out) {
  Repeat(dtype, off, 1, indices.size() * depth, out);
  const size_t bytes = SizeOf(dtype);
  auto* row = static_cast<uint8_t*>(out);
  for (const int32_t index : indices) {
    if (index >= 0 && index < depth) MoveElement(bytes, on, row + index * bytes);
    row += depth * bytes;
  }
}

void Diag(DType dtype, const void* in, int32_t count, void* out) {
  FillWithZeros(dtype, static_cast<size_t>(count) * count, out);
  CopyLayout diagonal(dtype);
  diagonal.AddOuterAxis(count, 1, count + 1);
  StridedCopy(diagonal).Run(in, out);
}

void Bincount(DType dtype, const int32_t* values, const void* weights, const Histograms& histograms,
              void* out) {
  const size_t rows = histograms.rows;
  const size_t columns = histograms.columns;
  const size_t bins = histograms.bins;
  FillWithZeros(dtype, rows * bins, out);
  const size_t bytes = SizeOf(dtype);
  ParallelFor(rows, 3 * Cost{columns}, [&](size_t begin, size_t end, size_t) {
    for (size_t row = begin; row < end; ++row) {
      const Ints targets(values + row * columns, columns);
      uint8_t* histogram = static_cast<uint8_t*>(out) + row * bins * bytes;
      if (histograms.binary) {
        for (const size_t bin : targets) {
          if (bin < bins) MoveElement(bytes, OneOf(dtype), histogram + bin * bytes);
        }
      } else if (weights == nullptr) {
        AddRows({dtype, OneOf(dtype), targets, 1, histogram, bins, /*one_source=*/true});
      } else {
        const void* row_weights = static_cast<const uint8_t*>(weights) + row * columns * bytes;
        AddRows({dtype, row_weights, targets, 1, histogram, bins});
      }
    }
  });
}

}  // namespace kernels::ops
