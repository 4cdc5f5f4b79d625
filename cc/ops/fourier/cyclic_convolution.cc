#include "cc/ops/fourier/cyclic_convolution.h"

#include <algorithm>
#include <array>
#include <bit>

#include "cc/base/path_counter.h"

namespace kernels::ops {
namespace {

using simd::Complexes;

MICRO_KERNEL void MultiplyBy(Signal factors, size_t count, Signal x) {
  for (size_t i = 0; i < count; i += simd::kLanes) x.Store(i, Multiply(x.Load(i), factors.Load(i)));
}

}  // namespace

Status CyclicConvolution::Prepare(int64_t least_length) {
  // Shorter signals take little memory anyway, and are quicker in one piece.
  constexpr int64_t kLong = 1 << 15;
  int64_t row_length = std::bit_ceil<uint64_t>(least_length);
  if (least_length > kLong) {
    COUNT_PATH("fourier/rows");
    row_length /= kMostRows;
    rows_ = DivideRoundingUp(least_length, row_length);
    RETURN_IF_ERROR(roots_.Prepare(rows_ * row_length));
  }
  RETURN_IF_ERROR(response_.Allocate(2, rows_ * row_length + PowerOfTwoTransform::kOverrun));
  return transform_.Prepare(row_length);
}

void CyclicConvolution::TransformFilter(Signal spare) const {
  const size_t length = transform_.length();
  TransformColumns(filter(), /*twiddles_first=*/false);
  for (size_t i = 0; i < rows_; ++i) {
    const Signal row = filter().From(i * length);
    Signal result = row;
    Signal other = spare;
    transform_.Run(result, other);
    if (result.real == row.real) continue;
    std::copy_n(result.real, length, row.real);
    std::copy_n(result.imag, length, row.imag);
  }
}

void CyclicConvolution::Run(Signal signal, Signal spare) const {
  const size_t length = transform_.length();
  TransformColumns(signal, /*twiddles_first=*/false);
  for (size_t i = 0; i < rows_; ++i) {
    // The two transforms swap the buffers equally often, so the row ends where it began.
    Signal row = signal.From(i * length);
    Signal other = spare;
    transform_.Run(row, other);
    MultiplyBy(filter().From(i * length), length, row);
    row = row.Swapped();
    other = other.Swapped();
    transform_.Run(row, other);
  }
  TransformColumns(signal.Swapped(), /*twiddles_first=*/true);
}

MICRO_KERNEL void CyclicConvolution::TransformColumns(Signal x, bool twiddles_first) const {
  if (rows_ == 1) return;
  const size_t length = transform_.length();
  std::array<Complexes, kMostRows> row_roots;
  for (size_t i = 0; i < rows_; ++i)
    row_roots[i] = {roots_[i * length].real, roots_[i * length].imag};
  const auto twiddled = [&](Complexes z, size_t row, size_t column) {
    std::array<Complex, simd::kLanes> w;
    for (size_t i = 0; i < w.size(); ++i) w[i] = roots_[row * (column + i)];
    return Multiply(z, {{w[0].real, w[1].real, w[2].real, w[3].real},
                        {w[0].imag, w[1].imag, w[2].imag, w[3].imag}});
  };
  for (size_t column = 0; column < length; column += simd::kLanes) {
    std::array<Complexes, kMostRows> terms;
    for (size_t row = 0; row < rows_; ++row) {
      terms[row] = x.Load(row * length + column);
      if (twiddles_first) terms[row] = twiddled(terms[row], row, column);
    }
    for (size_t row = 0; row < rows_; ++row) {
      Complexes sum = terms[0];
      for (size_t i = 1, power = 0; i < rows_; ++i) {
        power = power + row < rows_ ? power + row : power + row - rows_;
        sum = Add(sum, Multiply(terms[i], row_roots[power]));
      }
      x.Store(row * length + column, twiddles_first ? sum : twiddled(sum, row, column));
    }
  }
}

}  // namespace kernels::ops
