// The functors of two or more tensors. Those that are plain functions of cc/simd need none.
#pragma once

#include <cmath>
#include <cstdint>

#include "cc/ops/elementwise/cast.h"
#include "cc/ops/elementwise/row.h"
#include "cc/simd/math.h"
#include "cc/simd/power.h"
#include "cc/simd/select.h"

namespace kernels::ops {

inline constexpr auto kAdd = [](auto a, auto b) { return simd::Add(a, b); };
inline constexpr auto kSub = [](auto a, auto b) { return simd::Subtract(a, b); };
inline constexpr auto kMultiply = [](auto a, auto b) { return simd::Multiply(a, b); };
inline constexpr auto kRealDiv = [](Floats a, Floats b) { return a / b; };
inline constexpr auto kSquaredDifference = [](auto a, auto b) {
  return kMultiply(kSub(a, b), kSub(a, b));
};
inline constexpr auto kMaximum = [](auto a, auto b) { return simd::Max(a, b); };
inline constexpr auto kMinimum = [](auto a, auto b) { return simd::Min(a, b); };

// A float64 quotient is exact enough for any int32, and unlike an integer one it cannot trap.
inline constexpr auto kFloorDivToInt32 = [](auto a, auto b) {
  const simd::Vec<double> quotient =
      __builtin_elementwise_floor(simd::Convert<double>(a) / simd::Convert<double>(b));
  if (simd::AnyLane(~(simd::Abs(simd::Convert<float>(quotient)) < 0x1p31f))) [[unlikely]] {
    return EachLane([](double lane) { return WrapToInt32(lane); }, quotient);
  }
  return simd::Convert<int32_t>(quotient);
};

inline constexpr auto kFloorDiv = Overloads{
    [](Floats a, Floats b) { return simd::Floor(a / b); },
    [](Integers a, Integers b) { return kFloorDivToInt32(a, b); },
};

// The remainder with the sign of `a`.
inline double Remainder(double a, double b) {
  const double quotient = std::trunc(a / b);
  // Its product with a float32 is then exact, which spares fmod's loop over the bits.
  if (std::abs(quotient) < 0x1p28 && std::isfinite(b)) return std::copysign(a - quotient * b, a);
  return std::fmod(a, b);
}

inline float FlooredRemainder(float a, float b) {
  const double remainder = Remainder(a, b);
  return static_cast<float>((a < 0) == (b < 0) ? remainder : Remainder(remainder + b, b));
}

inline constexpr auto kMod = Overloads{
    [](Floats a, Floats b) { return EachLane(FlooredRemainder, a, b); },
    [](Integers a, Integers b) { return kSub(a, kMultiply(kFloorDivToInt32(a, b), b)) & (b != 0); },
};

inline Integers IntegerPow(Integers base, Integers exponent) {
  // A negative power is a fraction, which truncates to 0, but for the bases 1 and -1.
  const simd::Mask negative = exponent < 0;
  const simd::Mask fraction = negative & (base != 1) & (base != -1);
  Integers result = fraction ? Integers(0) : Integers(1);
  for (Integers bits = negative ? exponent & 1 : exponent; simd::AnyLane(bits); bits >>= 1) {
    result = (bits & 1) != 0 ? kMultiply(result, base) : result;
    base = kMultiply(base, base);
  }
  return result;
}

inline constexpr auto kPow = Overloads{
    [](Floats a, Floats b) { return simd::Pow(a, b); },
    [](Integers a, Integers b) { return IntegerPow(a, b); },
};

// What a comparison compares: the numbers themselves, or 0 and 1 for bools.
inline constexpr auto kRank = Overloads{
    [](auto x) { return x; },
    [](Truths x) { return -x.mask; },
};
inline constexpr auto kEqual = [](auto a, auto b) { return Truths{kRank(a) == kRank(b)}; };
inline constexpr auto kNotEqual = [](auto a, auto b) { return Truths{kRank(a) != kRank(b)}; };
inline constexpr auto kLess = [](auto a, auto b) { return Truths{kRank(a) < kRank(b)}; };
inline constexpr auto kLessEqual = [](auto a, auto b) { return Truths{kRank(a) <= kRank(b)}; };

inline constexpr auto kLogicalAnd = [](Truths a, Truths b) { return Truths{a.mask & b.mask}; };
inline constexpr auto kLogicalOr = [](Truths a, Truths b) { return Truths{a.mask | b.mask}; };
inline constexpr auto kLogicalXor = [](Truths a, Truths b) { return Truths{a.mask ^ b.mask}; };
inline constexpr auto kBitwiseAnd = [](Integers a, Integers b) { return a & b; };

inline constexpr auto kPrelu = [](Floats x, Floats alpha) {
  return simd::Select(x < 0.0f, x * alpha, x);
};
inline constexpr auto kEluGrad = [](Floats dy, Floats y) {
  return y >= 0.0f ? dy : dy * (y + 1.0f);
};
inline constexpr auto kComplex = [](Floats real, Floats imag) { return Complexes{real, imag}; };

inline constexpr auto kSelect = Overloads{
    [](Truths condition, auto t, auto e) { return condition.mask ? t : e; },
    [](Truths condition, Truths t, Truths e) { return Truths{condition.mask ? t.mask : e.mask}; },
};

// The two halves of a batch norm. Folding the mean into the offset would lose the digits of data
// that is far from zero.
inline constexpr auto kGain = [](Floats scale, Floats variance, Floats epsilon) {
  return scale / simd::Sqrt(variance + epsilon);
};
inline constexpr auto kNormalize = [](Floats x, Floats mean, Floats gain, Floats offset) {
  return simd::MulAdd(x - mean, gain, offset);
};

}  // namespace kernels::ops
