#include "cc/ops/normalize/softmax.h"

#include <algorithm>
#include <array>

#include "cc/ops/reduce/four_rows.h"
#include "cc/ops/reduce/lines.h"
#include "cc/ops/reduce/reducers.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"

namespace kernels::ops {
namespace {

using Floats = simd::Vec<float>;

// A maximum that passes over NaN, which reaches the whole row through the sum anyway.
struct GreatestNumber : MaximumOf<float> {
  ALWAYS_INLINE static Floats Combine(Floats a, Floats b) { return simd::KeepGreater(a, b); }
};

// Sums of this many terms are accurate in float32.
constexpr size_t kBlock = 256;

MICRO_KERNEL void SoftmaxRow(const float* x, size_t length, float* out) {
  const Floats greatest =
      simd::AcrossLanes(FoldRow<GreatestNumber>(x, length), GreatestNumber::Combine);
  double total = 0;
  for (size_t first = 0; first < length; first += kBlock) {
    Floats sum = 0.0f;
    simd::ForEachVector(
        std::min(kBlock, length - first), [&](size_t i, size_t lanes) INLINE_LAMBDA {
          const Floats logits = simd::LoadFirst(x + first + i, lanes, -simd::kInfinity);
          const Floats weights = simd::ExpOfNonPositive(logits - greatest);
          simd::StoreFirst(out + first + i, weights, lanes);
          sum += weights;
        });
    total += simd::SumOfLanes(sum);
  }
  const float scale = 1.0f / static_cast<float>(total);
  simd::Transform(length, out, [=](Floats weights) { return weights * scale; }, out);
}

// Below this length, the steps across lanes would cost more than the exponentials.
constexpr size_t kShort = 32;

MICRO_KERNEL void SoftmaxShortRows(const float* x, size_t rows, size_t length, float* out) {
  ForEachFourRows(rows, length, [&](FourRows four, size_t, size_t) {
    std::array<Floats, kShort> columns;
    Floats greatest = simd::Constant<-simd::kInfinity>();
    for (size_t i = 0; i < length; ++i) {
      columns[i] = four.LoadColumn(x, i);
      greatest = simd::KeepGreater(greatest, columns[i]);
    }
    Floats total = 0.0f;
    for (size_t i = 0; i < length; ++i) {
      columns[i] = simd::ExpOfNonPositive(columns[i] - greatest);
      total += columns[i];
    }
    for (size_t i = 0; i < length; ++i) four.StoreColumn(out, i, columns[i] / total);
  });
}

}  // namespace

void Softmax(const float* x, size_t rows, size_t length, float* out) {
  if (length < kShort) return SoftmaxShortRows(x, rows, length, out);
  for (size_t row = 0; row < rows; ++row) SoftmaxRow(x + row * length, length, out + row * length);
}

OperatorPtr PrepareSoftmax(size_t rows, size_t length) {
  DCHECK(length > 0);
  if (length < kShort) {
    COUNT_PATH("softmax/short-rows");
  } else {
    COUNT_PATH("softmax/long-rows");
  }
  return MakeOperator([=](const Arguments& arguments) {
    ForEachBatch(rows, CostOfSoftmax(length), [&](size_t first, size_t count) {
      Softmax(arguments.input() + first * length, count, length,
              arguments.output() + first * length);
    });
  });
}

}  // namespace kernels::ops
