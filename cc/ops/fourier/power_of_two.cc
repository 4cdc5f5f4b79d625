// Stockham's arrangement in radix 4: each pass writes to the other buffer in an order that leaves
// the result sorted, so there is no bit reversal, and every access is a whole vector.
#include "cc/ops/fourier/power_of_two.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "cc/base/arithmetic.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using simd::Complexes;

ALWAYS_INLINE std::array<Complexes, 4> Butterfly(Signal x, size_t i, size_t quarter, Complexes w1,
                                                 Complexes w2, Complexes w3) {
  const Complexes a = x.Load(i);
  const Complexes b = x.Load(i + quarter);
  const Complexes c = x.Load(i + 2 * quarter);
  const Complexes d = x.Load(i + 3 * quarter);
  const Complexes turned = {d.imag - b.imag, b.real - d.real};  // i(b - d)
  return {Add(Add(a, c), Add(b, d)), Multiply(w1, Subtract(Subtract(a, c), turned)),
          Multiply(w2, Subtract(Add(a, c), Add(b, d))), Multiply(w3, Add(Subtract(a, c), turned))};
}

// Ends a length that is no power of four.
MICRO_KERNEL void RadixTwoPass(Signal x, Signal y, size_t half) {
  for (size_t i = 0; i < half; i += simd::kLanes) {
    const Complexes a = x.Load(i);
    const Complexes b = x.Load(i + half);
    y.Store(i, Add(a, b));
    y.Store(i + half, Subtract(a, b));
  }
}

}  // namespace

Status RootsOfUnity::Prepare(int64_t order) {
  fine_bits_ = std::bit_width(static_cast<uint64_t>(order)) / 2;
  const auto fill = [=](Buffer<Root>& table, int64_t count, int64_t step) {
    RETURN_IF_ERROR(table.Allocate(count));
    for (int64_t i = 0; i < count; ++i) {
      const double angle =
          -2 * std::numbers::pi * static_cast<double>(i * step) / static_cast<double>(order);
      table[i] = {std::cos(angle), std::sin(angle)};
    }
    return Status::kOk;
  };
  const int64_t fine_count = int64_t{1} << fine_bits_;
  RETURN_IF_ERROR(fill(fine_, fine_count, 1));
  return fill(coarse_, DivideRoundingUp(order, fine_count), fine_count);
}

Complex RootsOfUnity::operator[](size_t k) const {
  const Root a = coarse_[k >> fine_bits_];
  const Root b = fine_[k & ((size_t{1} << fine_bits_) - 1)];
  return {static_cast<float>(a.real * b.real - a.imag * b.imag),
          static_cast<float>(a.real * b.imag + a.imag * b.real)};
}

Status PowerOfTwoTransform::Prepare(int64_t length) {
  RETURN_IF_ERROR(twiddles_.Allocate(3, 2, length / 4 + simd::kLanes));
  length_ = static_cast<size_t>(length);
  RootsOfUnity roots;
  RETURN_IF_ERROR(roots.Prepare(length));
  for (size_t power = 1; power <= 3; ++power) {
    for (size_t k = 0; k < length_ / 4; ++k) Twiddles(power).Set(k, roots[power * k]);
  }
  return Status::kOk;
}

Signal PowerOfTwoTransform::Twiddles(size_t power) const {
  const size_t capacity = length_ / 4 + simd::kLanes;
  return Signal::In(twiddles_.data() + (power - 1) * 2 * capacity, capacity);
}

// Here neighbours belong to different butterflies, whose results a transpose brings together.
MICRO_KERNEL void PowerOfTwoTransform::FirstPass(Signal x, Signal y) const {
  const std::array w = {Twiddles(1), Twiddles(2), Twiddles(3)};
  const size_t quarter = length_ / 4;
  for (size_t i = 0; i < quarter; i += simd::kLanes) {
    auto z = Butterfly(x, i, quarter, w[0].Load(i), w[1].Load(i), w[2].Load(i));
    simd::Transpose(z[0].real, z[1].real, z[2].real, z[3].real);
    simd::Transpose(z[0].imag, z[1].imag, z[2].imag, z[3].imag);
    simd::Unroll<4>([&](size_t k) INLINE_LAMBDA { y.Store(4 * i + k * simd::kLanes, z[k]); });
  }
}

MICRO_KERNEL void PowerOfTwoTransform::Pass(Signal x, Signal y, size_t stride) const {
  const std::array w = {Twiddles(1), Twiddles(2), Twiddles(3)};
  const size_t quarter = length_ / 4;
  for (size_t first = 0; first < quarter; first += stride) {
    const std::array roots = {w[0].Splat(first), w[1].Splat(first), w[2].Splat(first)};
    for (size_t i = 0; i < stride; i += simd::kLanes) {
      const auto z = Butterfly(x, first + i, quarter, roots[0], roots[1], roots[2]);
      simd::Unroll<4>([&](size_t k) INLINE_LAMBDA { y.Store(4 * first + k * stride + i, z[k]); });
    }
  }
}

void PowerOfTwoTransform::Run(Signal& signal, Signal& spare) const {
  for (size_t stride = 1; stride < length_; stride *= 4) {
    if (2 * stride == length_) {
      RadixTwoPass(signal, spare, stride);
    } else if (stride == 1) {
      FirstPass(signal, spare);
    } else {
      Pass(signal, spare, stride);
    }
    std::swap(signal, spare);
  }
}

}  // namespace kernels::ops
