#include "cc/ops/indexing/scatter.h"

#include <algorithm>
#include <type_traits>

#include "cc/ops/copy/bytes.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"

namespace kernels::ops {
namespace {

// Shares out the rows of the output, so that each meets its sources in the same order on any number
// of threads. Every task reads all the targets, which only rows of a few cache lines repay.
void ForEachShare(const Scatter& scatter, FunctionRef<void(Range)> body) {
  constexpr size_t kMinSharedRowBytes = 128;
  const size_t row_bytes = scatter.width * SizeOf(scatter.dtype);
  if (row_bytes == 0 || scatter.out_rows == 0) return;
  const Cost total = row_bytes < kMinSharedRowBytes
                         ? 0
                         : SaturatingProduct(CostOfCopying(row_bytes), scatter.targets.size());
  const size_t shares = std::min<size_t>(ThreadCount(), scatter.out_rows);
  const auto first_row = [&](uint64_t share) {
    return static_cast<int32_t>(share * scatter.out_rows / shares);
  };
  ParallelFor(shares, total / static_cast<Cost>(shares),
              [&](size_t begin, size_t end, size_t) { body({first_row(begin), first_row(end)}); });
}

// Calls `visit(source, target)` with the row numbers of each move into `share`.
template <typename Visit>
ALWAYS_INLINE void ForEachMove(const Scatter& scatter, Range share, const Visit& visit) {
  const Ints targets = scatter.targets;
  const size_t step = scatter.one_source ? 0 : 1;
  const auto is_shared = [first = share.begin, size = share.size()](uint32_t target) {
    return target - first < static_cast<uint32_t>(size);
  };
  for (size_t i = 0, source = 0; i < targets.size(); ++i, source += step) {
    if (is_shared(targets[i])) visit(source, targets[i]);
  }
}

template <typename T, typename Sum>
ALWAYS_INLINE void AddRow(const T* in, size_t width, Sum* out) {
  if constexpr (std::is_same_v<T, Bool>) {
#pragma clang loop vectorize(disable) unroll(disable)  // Too rare to be worth the code.
    for (size_t i = 0; i < width; ++i) out[i] |= in[i];
  } else {
    const auto add = [](auto sum, auto x) { return sum + simd::Convert<Sum>(x); };
    simd::Transform(width, out, add, out, in);
  }
}

template <typename T, typename Sum = T>
MICRO_KERNEL void AddShare(const Scatter& scatter, Range share) {
  const auto* in = static_cast<const T*>(scatter.in);
  auto* out = static_cast<Sum*>(scatter.out);
  const size_t width = scatter.width;
  if (width == 1) {
    return ForEachMove(scatter, share, [&](size_t source, size_t target) INLINE_LAMBDA {
      if constexpr (std::is_same_v<T, Bool>) {
        out[target] |= in[source];
      } else {
        out[target] += in[source];
      }
    });
  }
  ForEachMove(scatter, share, [&](size_t source, size_t target) INLINE_LAMBDA {
    AddRow(in + source * width, width, out + target * width);
  });
}

void AddShareOfAnyType(const Scatter& scatter, Range share) {
  if (scatter.dtype == DType::kFloat32) return AddShare<float>(scatter, share);
  if (scatter.dtype == DType::kInt32) return AddShare<uint32_t>(scatter, share);
  AddShare<Bool>(scatter, share);
}

template <typename T>
MICRO_KERNEL void CombineShare(const Scatter& scatter, ScatterReduction reduction, Range share) {
  using enum ScatterReduction;
  const size_t width = scatter.width;
  ForEachMove(scatter, share, [&](size_t source, size_t target) INLINE_LAMBDA {
    const T* in = static_cast<const T*>(scatter.in) + source * width;
    T* out = static_cast<T*>(scatter.out) + target * width;
#pragma nounroll
    for (size_t i = 0; i < width; i += simd::kLanes) {
      const size_t lanes = std::min<size_t>(width - i, simd::kLanes);
      const simd::Vec<T> a = simd::LoadFirst(out + i, lanes);
      const simd::Vec<T> b = simd::LoadFirst(in + i, lanes);
      simd::StoreFirst(out + i,
                       reduction == kAdd   ? simd::Add(a, b)
                       : reduction == kMul ? simd::Multiply(a, b)
                       : reduction == kMax ? simd::Max(a, b)
                                           : simd::Min(a, b),
                       lanes);
    }
  });
}

template <typename T>
ALWAYS_INLINE void ReduceRows(const T* in, size_t width, Ints rows, bool mean, T* out) {
  using V = simd::Vec<T>;
  const V count = static_cast<T>(rows.size());
  if (width <= simd::kLanes) {
    V sum = 0;
#pragma nounroll
    for (const size_t row : rows) sum = simd::Add(sum, simd::LoadFirst(in + row * width, width));
    return simd::StoreFirst(out, mean ? sum / count : sum, width);
  }
  // A sum starts from 0, so that of a lone -0 is 0.
  simd::Transform(width, out, [](V first) { return simd::Add(V(0), first); }, in + rows[0] * width);
  for (const size_t row : rows.subspan(1)) {
    simd::Transform(width, out, [](V a, V b) { return simd::Add(a, b); }, out, in + row * width);
  }
  if (mean && rows.size() > 1) simd::Transform(width, out, [&](V sum) { return sum / count; }, out);
}

template <typename T>
MICRO_KERNEL void ReduceShare(const Scatter& scatter, const int32_t* sources, bool mean,
                              Range share) {
  const Ints targets = scatter.targets;
  const size_t width = scatter.width;
  const auto* in = static_cast<const T*>(scatter.in);
  auto* out = static_cast<T*>(scatter.out);
  const size_t last = std::ranges::lower_bound(targets, share.end) - targets.begin();
  size_t end = std::ranges::lower_bound(targets, share.begin) - targets.begin();
  size_t unwritten = share.begin;
  const auto clear_up_to = [&](size_t row) INLINE_LAMBDA {
    if (row > unwritten) simd::Fill(out + unwritten * width, (row - unwritten) * width, 0);
    unwritten = row + 1;
  };
  while (end < last) {
    const size_t begin = end++;
    while (end < last && targets[end] == targets[begin]) ++end;
    clear_up_to(targets[begin]);
    ReduceRows(in, width, Ints(sources + begin, end - begin), mean, out + targets[begin] * width);
  }
  clear_up_to(share.end);
}

}  // namespace

void WriteRows(const Scatter& scatter) {
  ForEachShare(scatter, [&](Range share) {
    const auto* in = static_cast<const uint8_t*>(scatter.in);
    auto* out = static_cast<uint8_t*>(scatter.out);
    const size_t row_bytes = scatter.width * SizeOf(scatter.dtype);
    WithRunCopier(row_bytes, [&](auto copy) {
      ForEachMove(scatter, share, [&](size_t source, size_t target) INLINE_LAMBDA {
        copy(in + source * row_bytes, out + target * row_bytes);
      });
    });
  });
}

void SumRows(const Scatter& scatter) {
  FillWithZeros(scatter.dtype, scatter.out_rows * scatter.width, scatter.out);
  ForEachShare(scatter, [&](Range share) { AddShareOfAnyType(scatter, share); });
}

void CombineRows(const Scatter& scatter, ScatterReduction reduction) {
  const auto combine =
      scatter.dtype == DType::kFloat32 ? CombineShare<float> : CombineShare<int32_t>;
  ForEachShare(scatter, [&](Range share) { combine(scatter, reduction, share); });
}

OperatorPtr PrepareSegmentSum(DType dtype, size_t rows, size_t width, size_t segments) {
  // Shorter sums lose little, and their wide copy of the output would be large beside the input.
  constexpr size_t kLongSum = 32;
  const bool is_wide = dtype == DType::kFloat32 && rows / kLongSum >= segments;
  const size_t count = segments * width;
  ScratchLayout scratch;
  const auto wide_sums = scratch.Add<double>(is_wide ? count : 0);
  return MakeOperator(scratch, [=](const Arguments& arguments) {
    Scatter scatter{dtype, arguments.input<void>(),  {arguments.input<int32_t>(1), rows},
                    width, arguments.output<void>(), segments};
    if (!is_wide) return SumRows(scatter);
    double* sums = wide_sums.In(arguments.scratch);
    scatter.out = sums;
    std::fill_n(sums, count, 0);
    ForEachShare(scatter, [&](Range share) { AddShare<float, double>(scatter, share); });
    std::copy_n(sums, count, arguments.output());
  });
}

void ReduceSegments(const Scatter& scatter, const int32_t* sources, bool mean) {
  const auto reduce = scatter.dtype == DType::kFloat32 ? ReduceShare<float> : ReduceShare<int32_t>;
  ForEachShare(scatter, [&](Range share) { reduce(scatter, sources, mean, share); });
}

}  // namespace kernels::ops
