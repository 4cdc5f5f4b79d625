#include "cc/ops/indexing/placement.h"

#include <cstring>
#include <type_traits>

#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/reduce/lines.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

template <typename Bits>
MICRO_KERNEL void MarkRows(const int32_t* indices, size_t rows, uint32_t depth, Bits on,
                           Bits* out) {
  for (size_t row = 0; row < rows; ++row, out += depth) {
    if (static_cast<uint32_t>(indices[row]) < depth) out[indices[row]] = on;
  }
}

// `Bits` is an unsigned integer of the size of an element.
template <typename Bits>
OperatorPtr PrepareOneHotOf(DType dtype, size_t rows, int32_t depth, const void* on_element,
                            const void* off_element) {
  Bits on;
  Bits off;
  std::memcpy(&on, on_element, sizeof(Bits));
  std::memcpy(&off, off_element, sizeof(Bits));
  return MakeOperator([=](const Arguments& arguments) {
    Repeat(dtype, &off, 1, rows * depth, arguments.output<Bits>());
    MarkRows(arguments.input<int32_t>(), rows, depth, on, arguments.output<Bits>());
  });
}

// Calls `count(bin, i)` with the place in the output of each value that has one.
template <typename Count>
MICRO_KERNEL void CountRows(const int32_t* values, Histograms histograms, size_t first, size_t rows,
                            Count count) {
  const size_t columns = histograms.columns;
  const size_t bins = histograms.bins;
  for (size_t row = first; row < first + rows; ++row) {
    for (size_t i = row * columns, end = i + columns; i < end; ++i) {
      if (static_cast<size_t>(values[i]) < bins) count(row * bins + values[i], i);
    }
  }
}

// int32 comes as uint32_t, which wraps.
template <typename T>
void BincountOf(const int32_t* values, const void* any_weights, const Histograms& histograms,
                void* any_out) {
  const T* weights = static_cast<const T*>(any_weights);
  T* out = static_cast<T*>(any_out);
  const auto add = [](T sum, T term) {
    return std::is_same_v<T, Bool> ? std::max(sum, term) : sum + term;
  };
  ForEachBatch(histograms.rows, 3 * Cost{histograms.columns}, [&](size_t first, size_t rows) {
    const auto count = [&](auto each) { CountRows(values, histograms, first, rows, each); };
    if (histograms.binary) return count([=](size_t bin, size_t) { out[bin] = 1; });
    if (weights == nullptr) return count([=](size_t bin, size_t) { out[bin] = add(out[bin], 1); });
    count([=](size_t bin, size_t i) { out[bin] = add(out[bin], weights[i]); });
  });
}

}  // namespace

OperatorPtr PrepareOneHot(DType dtype, size_t rows, int32_t depth, const void* on,
                          const void* off) {
  DCHECK(rows > 0 && depth > 0 && (dtype == DType::kBool || SizeOf(dtype) == 4));
  const auto prepare = dtype == DType::kBool ? PrepareOneHotOf<uint8_t> : PrepareOneHotOf<uint32_t>;
  return prepare(dtype, rows, depth, on, off);
}

OperatorPtr PrepareDiag(DType dtype, int32_t count) {
  CopyLayout diagonal(dtype);
  diagonal.AddOuterAxis(count, 1, count + 1);
  return MakeOperator([=, copy = StridedCopy(diagonal)](const Arguments& arguments) {
    FillWithZeros(dtype, static_cast<size_t>(count) * count, arguments.output<void>());
    copy.Run(arguments.input<void>(), arguments.output<void>());
  });
}

OperatorPtr PrepareBincount(DType dtype, const Histograms& histograms) {
  const size_t bins = static_cast<size_t>(histograms.rows) * histograms.bins;
  const auto count = dtype == DType::kFloat32 ? BincountOf<float>
                     : dtype == DType::kInt32 ? BincountOf<uint32_t>
                                              : BincountOf<Bool>;
  return MakeOperator([=](const Arguments& arguments) {
    if (bins == 0) return;
    FillWithZeros(dtype, bins, arguments.output<void>());
    count(arguments.input<int32_t>(), arguments.input<void>(1), histograms,
          arguments.output<void>());
  });
}

}  // namespace kernels::ops
