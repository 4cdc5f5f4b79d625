// The variance is that of the centred values, which keeps the digits of data far from zero. Sums go
// in the order of a reduction's, so a row that is constant, or overflows, fares as it does there.
#include "cc/ops/normalize/layer_norm.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "cc/ops/reduce/reducers.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using Floats = simd::Vec<float>;

// A reduction sums a longer row in blocks of so many values. As many stay in the nearest cache
// between the passes.
constexpr size_t kBlock = 1024;
constexpr size_t kMaxRowsAtOnce = 64;

// Takes several rows only if they fit one block.
void SumRows(const float* x, size_t rows, size_t length, float* sums) {
  constexpr auto kSum = ReduceRows<SumOf<float>>;
  if (length <= kBlock) return kSum(x, rows, length, sums);
  std::array<float, LayerNorm::kMaxLength / kBlock> blocks;
  size_t count = 0;
  for (size_t first = 0; first < length; first += kBlock) {
    kSum(x + first, 1, std::min(kBlock, length - first), &blocks[count++]);
  }
  kSum(blocks.data(), 1, count, sums);
}

// A value for each column or, with a mask of 0, one vector for all.
struct Columns {
  ALWAYS_INLINE Floats Load(size_t column, size_t lanes) const {
    return simd::LoadFirst(values + (column & mask), lanes);
  }

  const float* values;
  size_t mask;
};

using Parameters = std::array<Columns, 3>;

MICRO_KERNEL void NormalizeRows(const float* x, size_t rows, size_t length,
                                const Parameters& parameters, float* out) {
  const auto [epsilon, gain, offset] = parameters;
  const auto terms = static_cast<float>(length);
  std::array<float, kMaxRowsAtOnce> means;
  std::array<float, kMaxRowsAtOnce> squares;
  SumRows(x, rows, length, means.data());
  for (size_t row = 0; row < rows; ++row) {
    const Floats mean = means[row] /= terms;
    const auto square = [=](Floats value) { return (value - mean) * (value - mean); };
    simd::Transform(length, out + row * length, square, x + row * length);
  }
  SumRows(out, rows, length, squares.data());
  for (size_t row = 0; row < rows; ++row, x += length, out += length) {
    const Floats mean = means[row];
    const Floats inverse = 1 / std::sqrt(squares[row] / terms + *epsilon.values);
    simd::ForEachVector(length, [&](size_t i, size_t lanes) INLINE_LAMBDA {
      const Floats standard = (simd::LoadFirst(x + i, lanes) - mean) * inverse;
      simd::StoreFirst(out + i, standard * gain.Load(i, lanes) + offset.Load(i, lanes), lanes);
    });
  }
}

}  // namespace

OperatorPtr PrepareLayerNorm(const LayerNorm& norm) {
  DCHECK(norm.length > 0 && norm.length <= LayerNorm::kMaxLength);
  const size_t at_once = std::clamp<size_t>(kBlock / norm.length, 1, kMaxRowsAtOnce);
  return MakeOperator([=](const Arguments& arguments) {
    Parameters parameters;
    std::array<std::array<float, simd::kLanes>, 3> scalars;
#pragma nounroll
    for (size_t i = 0; i < parameters.size(); ++i) {
      const auto [is_per_column, number] = norm.parameters[i];
      const float* values = arguments.input(1 + i);
      scalars[i].fill(values != nullptr ? *values : number);
      parameters[i] = is_per_column ? Columns{values, SIZE_MAX} : Columns{scalars[i].data(), 0};
    }
    ParallelFor(norm.rows, 20 + norm.length, [&](size_t begin, size_t end, size_t) {
      for (size_t row = begin; row < end; row += at_once) {
        NormalizeRows(arguments.input() + row * norm.length, std::min(at_once, end - row),
                      norm.length, parameters, arguments.output() + row * norm.length);
      }
    });
  });
}

}  // namespace kernels::ops
