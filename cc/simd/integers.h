// Dot products of small integers, and the conversions around them.
#pragma once

#include <cstdint>
#include <cstring>

#include "cc/simd/vec.h"

namespace kernels::simd {

using Shorts = Vec<int16_t, 2 * kLanes>;

#ifdef __wasm_relaxed_simd__
// Adds to each lane the products of its four bytes. Those of `a` are signed. It is up to the
// processor what a byte of `b` from 128 up means.
ALWAYS_INLINE Vec<int32_t> DotBytes(Vec<int32_t> a, Vec<int32_t> b, Vec<int32_t> sums) {
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(a, b, sums);
}
#endif

// The sum of the two products in each lane.
ALWAYS_INLINE Vec<int32_t> DotShorts(Shorts a, Shorts b) {
#ifdef __wasm_simd128__
  return wasm_i32x4_dot_i16x8(BitCast<int32_t>(a), BitCast<int32_t>(b));
#else
  return Convert<int32_t>(a.even) * Convert<int32_t>(b.even) +
         Convert<int32_t>(a.odd) * Convert<int32_t>(b.odd);
#endif
}

// Eight bytes.
template <typename Byte>
ALWAYS_INLINE Shorts LoadWidened(const Byte* from) {
  Vec<Byte, 2 * kLanes> bytes;
  std::memcpy(&bytes, from, sizeof bytes);
  return __builtin_convertvector(bytes, Shorts);
}

// Four elements, as often as they fit a vector.
ALWAYS_INLINE Vec<int32_t> LoadRepeated(const uint8_t* from) {
  int32_t four = 0;
  std::memcpy(&four, from, sizeof four);
  return four;
}
ALWAYS_INLINE Shorts LoadRepeated(const int16_t* from) {
  int64_t four = 0;
  std::memcpy(&four, from, sizeof four);
  return __builtin_bit_cast(Shorts, Vec<int64_t, 2>(four));
}

// Writes sixteen lanes as bytes. One that is out of range gives the nearest byte.
template <typename Byte>
ALWAYS_INLINE void StoreSaturated(Byte* to, Vec<int32_t> a, Vec<int32_t> b, Vec<int32_t> c,
                                  Vec<int32_t> d) {
  constexpr bool kIsSigned = std::is_signed_v<Byte>;
#ifdef __wasm_simd128__
  const v128_t low = wasm_i16x8_narrow_i32x4(a, b);
  const v128_t high = wasm_i16x8_narrow_i32x4(c, d);
  wasm_v128_store(
      to, kIsSigned ? wasm_i8x16_narrow_i16x8(low, high) : wasm_u8x16_narrow_i16x8(low, high));
#else
  constexpr int32_t kLeast = kIsSigned ? INT8_MIN : 0;
  const Vec<int32_t> vectors[] = {a, b, c, d};
  for (int32_t i = 0; i < 4; ++i) {
    const Vec<int32_t> raised = KeepGreater(vectors[i], Splat(kLeast));
    Store(to + i * kLanes, Convert<Byte>(KeepLess(raised, Splat(kLeast + UINT8_MAX))));
  }
#endif
}

}  // namespace kernels::simd
