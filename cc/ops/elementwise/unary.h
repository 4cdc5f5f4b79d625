// The functors of one tensor. Those that are plain functions of cc/simd need none.
#pragma once

#include <cstdint>

#include "cc/ops/elementwise/row.h"
#include "cc/simd/math.h"

namespace kernels::ops {

inline constexpr auto kNeg = Overloads{
    [](Floats x) { return -x; },
    [](Integers x) { return simd::Subtract(Integers(0), x); },
};
inline constexpr auto kAbs = Overloads{
    [](Floats x) { return simd::Abs(x); },
    [](Integers x) { return simd::Max(x, kNeg(x)); },
};
inline constexpr auto kSquare = [](auto x) { return simd::Multiply(x, x); };
inline constexpr auto kSign = [](Floats x) {
  return simd::Convert<float>((x < 0.0f) - (x > 0.0f));
};
inline constexpr auto kCeil = [](Floats x) { return __builtin_elementwise_ceil(x); };
inline constexpr auto kReciprocal = [](Floats x) { return 1.0f / x; };
inline constexpr auto kRsqrt = [](Floats x) { return 1.0f / simd::Sqrt(x); };

inline constexpr auto kRelu = []<typename V>(V x) { return x <= 0 ? V(0) : x; };
inline constexpr auto kRelu6 = Overloads{
    [](Floats x) { return simd::KeepLess(kRelu(x), simd::Constant<6.0f>()); },
    [](Integers x) { return simd::KeepLess(kRelu(x), simd::Constant<6>()); },
};
inline constexpr auto kSelu = [](Floats x) {
  constexpr float kScale = 1.0507009873554805f;
  constexpr float kScaleTimesAlpha = 1.7580993408473768f;
  return simd::Elu(x) * (x < 0.0f ? Floats(kScaleTimesAlpha) : Floats(kScale));
};

inline constexpr auto kIsNan = [](Floats x) { return Truths{~(simd::Abs(x) <= simd::kInfinity)}; };
inline constexpr auto kIsInf = [](Floats x) { return Truths{simd::Abs(x) == simd::kInfinity}; };
inline constexpr auto kIsFinite = [](Floats x) { return Truths{simd::Abs(x) < simd::kInfinity}; };
inline constexpr auto kLogicalNot = [](Truths x) { return Truths{~x.mask}; };

inline constexpr auto kStep = [](Floats x, Floats alpha) {
  return x > 0.0f ? Floats(1.0f) : x <= 0.0f ? alpha : x;
};
inline constexpr auto kClip = [](auto x, auto low, auto high) {
  return simd::KeepLess(simd::KeepGreater(x, low), high);
};

inline constexpr auto kImag = [](Complexes z) { return z.imag; };
inline constexpr auto kComplexAbs = [](Complexes z) {
  // Squares of floats neither overflow nor vanish in float64.
  const simd::Vec<double> real = simd::Convert<double>(z.real);
  const simd::Vec<double> imag = simd::Convert<double>(z.imag);
  const Floats length = simd::Convert<float>(__builtin_elementwise_sqrt(real * real + imag * imag));
  const simd::Mask infinite = kIsInf(z.real).mask | kIsInf(z.imag).mask;
  return infinite ? Floats(simd::kInfinity) : length;
};

}  // namespace kernels::ops
