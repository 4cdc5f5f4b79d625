#include "cc/ops/fourier/cyclic_convolution.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "cc/base/path_counter.h"

namespace kernels::ops {
namespace {

using simd::Complexes;

MICRO_KERNEL void MultiplyBy(Signal factors, size_t count, Signal x) {
  for (size_t i = 0; i < count; i += simd::kLanes) x.Store(i, Multiply(x.Load(i), factors.Load(i)));
}

constexpr size_t kMostRows = 16;

// Rows are a power of two apart, and so share a set of the cache. Each gives whole lines at a time.
constexpr size_t kBlockVectors = 4;
constexpr size_t kBlockColumns = kBlockVectors * simd::kLanes;
using Block = std::array<Complexes, kBlockVectors>;

MICRO_KERNEL void Twiddle(const Block& factors, Complex shared, Block& x) {
  for (size_t i = 0; i < kBlockVectors; ++i) {
    x[i] = Multiply(x[i], Multiply(factors[i], {shared.real, shared.imag}));
  }
}

// The transform of each column, from its definition. Terms q and -q meet conjugate roots, and so do
// results k and -k, which saves three quarters of the multiplications.
MICRO_KERNEL void TransformBlocks(std::span<const Complex> roots, Block* rows) {
  const size_t count = roots.size();
  for (size_t i = 0; i < kBlockVectors; ++i) {
    std::array<Complexes, kMostRows / 2 + 1> sums;
    std::array<Complexes, kMostRows / 2 + 1> differences;
    const Complexes first = rows[0][i];
    for (size_t q = 1; 2 * q <= count; ++q) {
      sums[q] = 2 * q < count ? Add(rows[q][i], rows[count - q][i]) : rows[q][i];
      differences[q] = Subtract(rows[q][i], rows[count - q][i]);
    }
    for (size_t k = 0; 2 * k <= count; ++k) {
      Complexes even = first;
      Complexes odd{};
      for (size_t q = 1, power = k; 2 * q <= count; ++q) {
        const auto [cosine, sine] = roots[power];
        even = Add(even, {sums[q].real * cosine, sums[q].imag * cosine});
        odd = Add(odd, {differences[q].real * sine, differences[q].imag * sine});
        power = power + k < count ? power + k : power + k - count;
      }
      const Complexes turned{-odd.imag, odd.real};
      if (k > 0) rows[count - k][i] = Subtract(even, turned);
      rows[k][i] = Add(even, turned);
    }
  }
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

void CyclicConvolution::TransformColumns(Signal x, bool twiddles_first) const {
  if (rows_ == 1) return;
  const size_t length = transform_.length();
  std::array<Complex, kMostRows> row_roots;
  // The twiddle factor of a column is that of its block times that of its place in the block.
  std::array<Block, kMostRows> in_block;
  for (size_t row = 0; row < rows_; ++row) {
    row_roots[row] = roots_[row * length];
    for (size_t i = 0; i < kBlockColumns; ++i) {
      const Complex root = roots_[row * i];
      in_block[row][i / simd::kLanes].real[i % simd::kLanes] = root.real;
      in_block[row][i / simd::kLanes].imag[i % simd::kLanes] = root.imag;
    }
  }
  for (size_t column = 0; column < length; column += kBlockColumns) {
    std::array<Block, kMostRows> blocks;
    for (size_t row = 0; row < rows_; ++row) {
      for (size_t i = 0; i < kBlockVectors; ++i) {
        blocks[row][i] = x.Load(row * length + column + i * simd::kLanes);
      }
      if (twiddles_first) Twiddle(in_block[row], roots_[row * column], blocks[row]);
    }
    TransformBlocks({row_roots.data(), rows_}, blocks.data());
    for (size_t row = 0; row < rows_; ++row) {
      if (!twiddles_first) Twiddle(in_block[row], roots_[row * column], blocks[row]);
      for (size_t i = 0; i < kBlockVectors; ++i) {
        x.Store(row * length + column + i * simd::kLanes, blocks[row][i]);
      }
    }
  }
}

}  // namespace kernels::ops
