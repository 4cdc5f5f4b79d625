#include "cc/ops/reduce/scan.h"

#include <cstddef>
#include <cstdint>

#include "cc/ops/reduce/reducers.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

// Scans `width` adjacent lines, starting at `offset`.
template <typename Op, typename T = Op::T>
MICRO_KERNEL void ScanStrip(const Scan& scan, const void* from, void* to, size_t offset,
                            size_t width) {
  const auto [outer, length, inner] = scan.lines;
  const ptrdiff_t step = scan.reverse ? -static_cast<ptrdiff_t>(inner) : inner;
  if (scan.reverse) offset += (length - 1) * inner;
  const T* x = static_cast<const T*>(from) + offset;
  T* out = static_cast<T*>(to) + offset;
  // An exclusive result takes in the term before its own.
  const ptrdiff_t term = scan.exclusive ? 0 : step;

  if (width == 1) {
    simd::Vec<T> running = scan.exclusive ? Op::kIdentity : *x;
    *out = running[0];
    for (size_t i = 1; i < length; ++i, x += step, out += step) {
      running = Op::Combine(running, x[term]);
      out[step] = running[0];
    }
    return;
  }
  if (scan.exclusive) {
    simd::Fill(out, width, Op::kIdentity);
  } else {
    simd::Copy(x, width, out);
  }
  for (size_t i = 1; i < length; ++i, x += step, out += step) {
    simd::Transform(width, out + step, Op::Combine, out, x + term);
  }
}

}  // namespace

void Accumulate(const Scan& scan, DType dtype, const void* x, void* out) {
  const bool floats = dtype == DType::kFloat32;
  const auto sums = floats ? ScanStrip<SumOf<float>> : ScanStrip<SumOf<int32_t>>;
  const auto products = floats ? ScanStrip<ProductOf<float>> : ScanStrip<ProductOf<int32_t>>;
  const auto scan_strip = scan.multiplies ? products : sums;
  const auto [outer, length, inner] = scan.lines;
  ForEachStrip(outer, inner, Cost{3} * length, [&](size_t slab, size_t column, size_t width) {
    scan_strip(scan, x, out, slab * length * inner + column, width);
  });
}

}  // namespace kernels::ops
