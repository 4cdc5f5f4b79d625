// x^y on four lanes, on the terms of math.h.
#pragma once

#include <cstdint>
#include <numbers>

#include "cc/simd/math.h"
#include "cc/simd/vec.h"

namespace kernels::simd {
namespace internal {

// For `a` not below 0. In float64, because `y` magnifies the error of the logarithm.
ALWAYS_INLINE Vec<float> PowOfMagnitude(Vec<float> a, Vec<float> y) {
  const auto [n, fraction] = SplitLogarithm(a);
  const Vec<float> exponent = a == 0.0f ? Splat(-kInfinity) : a < kInfinity ? n : a;
  const Vec<double> s = Convert<double>(fraction) / (Convert<double>(fraction) + 2.0);
  const Vec<double> atanh =
      s * Polynomial<1.0, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9, 1.0 / 11, 1.0 / 13>(s * s);
  const Vec<double> t =
      (atanh * (2 * std::numbers::log2e) + Convert<double>(exponent)) * Convert<double>(y);

  // Adding it rounds to an integer, and leaves its power's biased exponent in the low bits.
  constexpr double kShift = 0x1.8p52 + 1023;
  const Vec<double> shifted = t + kShift;
  const Vec<double> r = (t - (shifted - kShift)) * std::numbers::ln2;
  const Vec<double> exp = Polynomial<1.0, 1.0, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720,
                                     1.0 / 5040, 1.0 / 40320>(r);
  const Vec<float> result = Convert<float>(exp * BitCast<double>(BitCast<uint64_t>(shifted) << 52));
  const Vec<float> log2 = Convert<float>(t);
  return Abs(log2) > 200.0f ? KeepGreater(log2 * kInfinity, Splat(0.0f)) : result;
}

}  // namespace internal

// Within 0.51 ulp, so a result that float32 can hold is exact.
ALWAYS_INLINE Vec<float> Pow(Vec<float> x, Vec<float> y) {
  // Norms, optimisers and GELU ask for little else.
  if (!AnyLane(y != Constant<2.0f>())) return x * x;
  if (!AnyLane(y != Constant<3.0f>())) {
    const Vec<double> wide = Convert<double>(x);
    return Convert<float>(wide * wide * wide);
  }
  const Vec<float> a = Abs(x);
  const Mask is_one = (a == 1.0f) | (y == 0.0f);
  const Vec<float> magnitude = is_one ? Splat(1.0f) : internal::PowOfMagnitude(a, y);
  const Mask whole = Floor(y) == y;
  const Mask odd = whole & (Floor(y * 0.5f) != y * 0.5f);
  const Mask imaginary = ~whole & (x < 0.0f) & (a < kInfinity);
  return imaginary ? Splat(kNaN) : odd ? WithSignOf(x, magnitude) : magnitude;
}

}  // namespace kernels::simd
