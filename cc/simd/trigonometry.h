// Circular and hyperbolic functions and their inverses, on the terms of math.h, which has Tanh.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "cc/simd/math.h"
#include "cc/simd/vec.h"

namespace kernels::simd {
namespace internal {

constexpr float kPi = std::numbers::pi_v<float>;

// Beyond this, a float32 product no longer finds the nearest multiple of π.
constexpr float kLargeAngle = 0x1p15f;

// sin(x + phase π), for `x` up to kLargeAngle.
ALWAYS_INLINE Vec<float> ShiftedSin(Vec<float> x, float phase) {
  constexpr float kShift = 0x1.8p23f;
  constexpr double kPiHigh = 0x1.921fb544p1;  // NOLINT(modernize-use-std-numbers): cut short
  constexpr double kPiLow = 0x1.0b4611a626331p-33;
  const Vec<float> shifted = x * std::numbers::inv_pi_v<float> + phase + kShift;
  const Vec<double> turns = Convert<double>(shifted - kShift - phase);
  const Vec<float> r = Convert<float>(Convert<double>(x) - turns * kPiHigh - turns * kPiLow);
  const Vec<float> sine = r * Polynomial<1.0f, -0.166666672f, 0.00833335053f, -0.000198431007f,
                                         0.00000276278615f, -2.55243418e-8f>(r * r);
  return BitCast<float>(BitCast<uint32_t>(sine) ^ (BitCast<uint32_t>(shifted) << 31));
}

// Leaves large angles to the C library.
ALWAYS_INLINE Vec<float> WithLargeAngles(Vec<float> x, Vec<float> result, double (*exact)(double)) {
  if (!AnyLane(Abs(x) > kLargeAngle)) [[likely]]
    return result;
  for (int32_t lane = 0; lane < kLanes; ++lane) {
    if (std::abs(x[lane]) > kLargeAngle) result[lane] = static_cast<float>(exact(x[lane]));
  }
  return result;
}

}  // namespace internal

// Within 3 ulp.
ALWAYS_INLINE Vec<float> Sin(Vec<float> x) {
  return internal::WithLargeAngles(x, internal::ShiftedSin(x, 0.0f), sin);
}

// Within 3 ulp.
ALWAYS_INLINE Vec<float> Cos(Vec<float> x) {
  return internal::WithLargeAngles(x, internal::ShiftedSin(x, 0.5f), cos);
}

// Within 5 ulp.
ALWAYS_INLINE Vec<float> Tan(Vec<float> x) {
  return internal::WithLargeAngles(x, internal::ShiftedSin(x, 0.0f) / internal::ShiftedSin(x, 0.5f),
                                   tan);
}

// Within 3 ulp.
ALWAYS_INLINE Vec<float> Atan2(Vec<float> y, Vec<float> x) {
  const Vec<float> rise = Abs(y);
  const Vec<float> run = Abs(x);
  const Mask steep = rise > run;
  const Vec<float> ratio = (steep ? run : rise) / (steep ? rise : run);
  // Two zeros or two infinities have no ratio.
  const Vec<float> t = rise == run ? KeepLess(rise * 0x1p127f * 0x1p127f, Splat(1.0f)) : ratio;
  const Vec<float> tail =
      Polynomial<-0.333331525f, 0.199937686f, -0.142110243f, 0.106658928f, -0.0755199343f,
                 0.0432094261f, -0.0163665209f, 0.00292035984f>(t * t);
  const Vec<float> octant = MulAdd(t * t * t, tail, t);
  const Vec<float> quadrant = steep ? internal::kPi / 2 - octant : octant;
  return WithSignOf(y, BitCast<int32_t>(x) < 0 ? internal::kPi - quadrant : quadrant);
}

// Within 3 ulp.
ALWAYS_INLINE Vec<float> Atan(Vec<float> x) { return Atan2(x, 1.0f); }

// Within 4 ulp.
ALWAYS_INLINE Vec<float> Asin(Vec<float> x) { return Atan2(x, Sqrt((1.0f - x) * (1.0f + x))); }

// Within 4 ulp.
ALWAYS_INLINE Vec<float> Acos(Vec<float> x) { return Atan2(Sqrt((1.0f - x) * (1.0f + x)), x); }

// Within 5 ulp. Like Cosh it starts from e^(x/2), because e^x overflows before the result does.
ALWAYS_INLINE Vec<float> Sinh(Vec<float> x) {
  const Vec<float> t = Expm1(KeepLess(Abs(x), Splat(90.0f)) * 0.5f);
  const Vec<float> root = t + 1.0f;
  // 2 sinh(x/2) cosh(x/2)
  const Vec<float> result = (t + t / root) * ((root + 1.0f / root) * 0.25f) * 2.0f;
  return Abs(x) < 0x1p-12f ? x : WithSignOf(x, result);
}

// Within 5 ulp.
ALWAYS_INLINE Vec<float> Cosh(Vec<float> x) {
  const Vec<float> root = Exp(Abs(x) * 0.5f);
  const Vec<float> half = root * 0.5f * root;
  return half + 0.25f / half;
}

// Within 4 ulp.
ALWAYS_INLINE Vec<float> Asinh(Vec<float> x) {
  const Vec<float> a = Abs(x);
  // Squares would overflow, and log(2a) is then just as good.
  const Mask large = a > 0x1p30f;
  const Vec<float> logarithm = Log1p(large ? a : a + a * a / (1.0f + Sqrt(1.0f + a * a)));
  return WithSignOf(x, large ? logarithm + std::numbers::ln2_v<float> : logarithm);
}

// Within 4 ulp.
ALWAYS_INLINE Vec<float> Acosh(Vec<float> x) {
  const Mask large = x > 0x1p30f;
  const Vec<float> t = x < 1.0f ? Splat(kNaN) : x - 1.0f;
  const Vec<float> logarithm = Log1p(large ? x : t + Sqrt(t * (x + 1.0f)));
  return large ? logarithm + std::numbers::ln2_v<float> : logarithm;
}

// Within 4 ulp.
ALWAYS_INLINE Vec<float> Atanh(Vec<float> x) {
  const Vec<float> a = Abs(x);
  const Vec<float> ratio = a > 1.0f ? Splat(kNaN) : (a + a) / (1.0f - a);
  return WithSignOf(x, Log1p(ratio) * 0.5f);
}

}  // namespace kernels::simd
