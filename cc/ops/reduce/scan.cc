#include "cc/ops/reduce/scan.h"

#include <cstddef>
#include <cstdint>

#include "cc/ops/reduce/four_rows.h"
#include "cc/ops/reduce/reducers.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

// The order in which a scan takes the elements of a line.
struct Order {
  explicit Order(const Scan& scan)
      : first(scan.reverse ? (scan.lines.length - 1) * scan.lines.inner : 0),
        step(scan.reverse ? -static_cast<ptrdiff_t>(scan.lines.inner) : scan.lines.inner),
        term(scan.exclusive ? 0 : step) {}

  size_t first;
  ptrdiff_t step;
  // From one element to the term that the next result takes in.
  ptrdiff_t term;
};

// Below this many adjacent lines, the running results are kept in a register.
constexpr size_t kNarrow = 16;

template <typename Op, typename T = Op::T>
MICRO_KERNEL void ScanNarrowSlabs(const Scan scan, const T* x, size_t slabs, T* out) {
  const auto [outer, length, inner] = scan.lines;
  const auto [first, step, term] = Order(scan);
  const auto scan_slabs = [&](size_t column, size_t lanes) INLINE_LAMBDA {
    for (size_t slab = 0; slab < slabs; ++slab) {
      size_t at = slab * length * inner + first + column;
      simd::Vec<T> running = scan.exclusive ? Op::kIdentity : simd::LoadFirst(x + at, lanes);
      simd::StoreFirst(out + at, running, lanes);
#pragma clang loop unroll(disable)
      for (size_t left = length - 1; left > 0; --left, at += step) {
        running = Op::Combine(running, simd::LoadFirst(x + (at + term), lanes));
        simd::StoreFirst(out + (at + step), running, lanes);
      }
    }
  };
  if (inner == 1) return scan_slabs(0, 1);
  simd::ForEachVector(inner, scan_slabs);
}

// For lines that are rows. Each has a lane, so that four additions are under way at once.
template <typename Op, typename T = Op::T>
MICRO_KERNEL void ScanRows(const Scan scan, const T* x, size_t rows, T* out) {
  const size_t length = scan.lines.length;
  const auto [first, step, term] = Order(scan);
  ForEachFourRows(rows, length, [&](FourRows four, size_t, size_t) INLINE_LAMBDA {
    simd::Vec<T> running = scan.exclusive ? Op::kIdentity : four.LoadColumn(x, first);
    four.StoreColumn(out, first, running);
#pragma clang loop unroll(disable)
    for (size_t left = length - 1, at = first; left > 0; --left, at += step) {
      running = Op::Combine(running, four.LoadColumn(x, at + term));
      four.StoreColumn(out, at + step, running);
    }
  });
}

// Scans `width` adjacent lines.
template <typename Op, typename T = Op::T>
MICRO_KERNEL void ScanStrip(const Scan& scan, const T* x, size_t width, T* out) {
  const auto [first, step, term] = Order(scan);
  x += first;
  out += first;
  if (scan.exclusive) {
    simd::Fill(out, width, Op::kIdentity);
  } else {
    simd::Copy(x, width, out);
  }
  for (size_t left = scan.lines.length - 1; left > 0; --left, x += step, out += step) {
    simd::Transform(width, out + step, Op::Combine, out, x + term);
  }
}

template <typename Op, typename T = Op::T>
void RunScan(const Scan& scan, const Arguments& arguments) {
  const T* x = arguments.input<T>();
  T* out = arguments.output<T>();
  const auto [outer, length, inner] = scan.lines;
  const size_t slab_size = length * inner;
  if (inner < kNarrow) {
    const Cost slab_cost = Cost{3} * length * DivideRoundingUp<size_t>(inner, simd::kLanes);
    return ForEachBatch(outer, slab_cost, [&](size_t first, size_t count) {
      const bool has_rows = inner == 1 && count >= simd::kLanes;
      (has_rows ? ScanRows<Op> : ScanNarrowSlabs<Op>)(scan, x + first * slab_size, count,
                                                      out + first * slab_size);
    });
  }
  ForEachStrip(outer, inner, Cost{3} * length, [&](size_t slab, size_t column, size_t width) {
    ScanStrip<Op>(scan, x + slab * slab_size + column, width, out + slab * slab_size + column);
  });
}

}  // namespace

OperatorPtr PrepareScan(const Scan& scan, DType dtype) {
  DCHECK(scan.lines.length > 0 && (dtype == DType::kFloat32 || dtype == DType::kInt32));
  if (scan.lines.inner < kNarrow) {
    COUNT_PATH("scan/narrow");
  } else {
    COUNT_PATH("scan/strips");
  }
  const bool floats = dtype == DType::kFloat32;
  const auto sums = floats ? RunScan<SumOf<float>> : RunScan<SumOf<int32_t>>;
  const auto products = floats ? RunScan<ProductOf<float>> : RunScan<ProductOf<int32_t>>;
  const auto run = scan.multiplies ? products : sums;
  return MakeOperator([=](const Arguments& arguments) { run(scan, arguments); });
}

}  // namespace kernels::ops
