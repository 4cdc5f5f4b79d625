// The functors that change a dtype. A complex number stands for its real part.
#pragma once

#include <cmath>
#include <cstdint>

#include "cc/ops/elementwise/row.h"
#include "cc/simd/math.h"

namespace kernels::ops {

// As a store into an Int32Array: towards zero and modulo 2^32, with 0 for NaN and infinities.
inline int32_t WrapToInt32(double x) {
  const double low_part = x - std::trunc(x * 0x1p-32) * 0x1p32;
  return std::isnan(low_part) ? 0 : static_cast<int32_t>(static_cast<int64_t>(low_part));
}

inline Integers WrapToInt32(Floats x) {
  if (simd::AnyLane(~(simd::Abs(x) < simd::Constant<0x1p31f>()))) [[unlikely]] {
    return EachLane([](double lane) { return WrapToInt32(lane); }, x);
  }
  return simd::Convert<int32_t>(x);
}

inline constexpr auto kToFloat32 = Overloads{
    [](Floats x) { return x; },
    [](Integers x) { return simd::Convert<float>(x); },
    [](Truths x) { return simd::Convert<float>(-x.mask); },
    [](Complexes z) { return z.real; },
};
inline constexpr auto kToInt32 = Overloads{
    [](Integers x) { return x; },
    [](Truths x) { return -x.mask; },
    [](auto x) { return WrapToInt32(kToFloat32(x)); },
};
inline constexpr auto kToBool = [](auto x) { return Truths{kToFloat32(x) != 0.0f}; };
inline constexpr auto kToComplex64 = Overloads{
    [](Complexes z) { return z; },
    [](auto x) { return Complexes{kToFloat32(x), 0.0f}; },
};

}  // namespace kernels::ops
