#include "cc/ops/reduce/arg_extreme.h"

#include <array>
#include <limits>

#include "cc/ops/reduce/four_rows.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"

namespace kernels::ops {
namespace {

using simd::Vec;

// Reverses the order of the values where `flip` is -1, so that one search finds either extreme.
ALWAYS_INLINE Vec<int32_t> Oriented(Vec<int32_t> x, simd::Mask flip) { return x ^ flip; }
ALWAYS_INLINE Vec<float> Oriented(Vec<float> x, simd::Mask flip) {
  return simd::BitCast<float>(simd::BitCast<int32_t>(x) ^
                              (flip & std::numeric_limits<int32_t>::min()));
}

template <typename T>
MICRO_KERNEL int32_t SearchRow(const T* x, size_t length, int32_t flip) {
  Vec<T> best = Oriented(simd::Splat(x[0]), flip);
  Vec<int32_t> best_index = 0;
  Vec<int32_t> index = {0, 1, 2, 3};
  simd::ForEachVector(length, [&](size_t i, size_t lanes) INLINE_LAMBDA {
    const Vec<T> candidate = Oriented(simd::LoadFirst(x + i, lanes, x[0]), flip);
    best_index = simd::Max(best_index, index & (candidate > best));
    best = simd::KeepGreater(best, candidate);
    index = simd::Add(index, simd::Constant<simd::kLanes>());
  });
  const Vec<T> overall =
      simd::AcrossLanes(best, [](auto a, auto b) { return simd::KeepGreater(a, b); });
  const Vec<int32_t> winners = best < overall ? simd::Splat<int32_t>(kMaxCount) : best_index;
  return simd::AcrossLanes(winners, [](auto a, auto b) { return simd::Min(a, b); })[0];
}

template <typename T>
MICRO_KERNEL void SearchShortRows(const T* x, size_t rows, size_t length, int32_t flip,
                                  int32_t* out) {
  ForEachFourRows(rows, length, [&](FourRows four, size_t first, size_t count) {
    Vec<T> best = Oriented(four.LoadColumn(x, 0), flip);
    Vec<int32_t> best_index = 0;
    for (size_t i = 1; i < length; ++i) {
      const Vec<T> candidate = Oriented(four.LoadColumn(x, i), flip);
      best_index = simd::Max(best_index, static_cast<int32_t>(i) & (candidate > best));
      best = simd::KeepGreater(best, candidate);
    }
    simd::StoreFirst(out + first, best_index, count);
  });
}

template <typename T>
MICRO_KERNEL void SearchColumns(const T* x, Lines lines, size_t width, int32_t flip, int32_t* out) {
  std::array<T, kStripWidth> bests;
  std::array<int32_t, kStripWidth> indices;
  simd::ForEachVector(width, [&](size_t i, size_t lanes) INLINE_LAMBDA {
    simd::Store(&bests[i], Oriented(simd::LoadFirst(x + i, lanes), flip));
    simd::Store(&indices[i], 0);
  });
  for (size_t row = 1; row < lines.length; ++row) {
    x += lines.inner;
    const Vec<int32_t> index = static_cast<int32_t>(row);
    simd::ForEachVector(width, [&](size_t i, size_t lanes) INLINE_LAMBDA {
      const Vec<T> candidate = Oriented(simd::LoadFirst(x + i, lanes), flip);
      const Vec<T> best = simd::Load(&bests[i]);
      simd::Store(&indices[i], simd::Max(simd::Load(&indices[i]), index & (candidate > best)));
      simd::Store(&bests[i], simd::KeepGreater(best, candidate));
    });
  }
  simd::Copy(indices.data(), width, out);
}

template <typename T>
void Search(const T* x, Lines lines, int32_t flip, int32_t* out) {
  const auto [outer, length, inner] = lines;
  if (inner == 1) {
    return ForEachBatch(outer, 8 + length / 2, [&](size_t first, size_t count) {
      if (length < 4 * simd::kLanes) {
        return SearchShortRows(x + first * length, count, length, flip, out + first);
      }
      for (size_t row = first; row < first + count; ++row) {
        out[row] = SearchRow(x + row * length, length, flip);
      }
    });
  }
  ForEachStrip(outer, inner, Cost{3} * length, [&](size_t slab, size_t column, size_t width) {
    SearchColumns(x + slab * length * inner + column, lines, width, flip,
                  out + slab * inner + column);
  });
}

}  // namespace

OperatorPtr PrepareArgExtreme(Extreme extreme, DType dtype, Lines lines) {
  DCHECK(lines.length > 0 && (dtype == DType::kFloat32 || dtype == DType::kInt32));
  const int32_t flip = extreme == Extreme::kLeast ? -1 : 0;
  return MakeOperator([=](const Arguments& arguments) {
    auto* out = arguments.output<int32_t>();
    if (dtype == DType::kFloat32) return Search(arguments.input<float>(), lines, flip, out);
    Search(arguments.input<int32_t>(), lines, flip, out);
  });
}

}  // namespace kernels::ops
