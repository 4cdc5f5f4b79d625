// bfloat16: the upper half of a float32. Most language models were trained in it.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "cc/simd/vec.h"

namespace kernels::simd {

enum class Bfloat : uint16_t {};

// Two vectors' worth, for one load and two shuffles.
ALWAYS_INLINE std::array<Vec<float>, 2> LoadPair(const Bfloat* from) {
  Vec<uint16_t, 2 * kLanes> bits;
  Vec<uint16_t, 2 * kLanes> zeros = 0;
  std::memcpy(&bits, from, sizeof bits);
#ifdef __wasm_simd128__
  // If the compiler could see the zeros, it would widen and then shift.
  asm("" : "+r"(zeros));
#endif
  return {BitCast<float>(Shuffle<0, 8, 1, 9, 2, 10, 3, 11>(zeros, bits)),
          BitCast<float>(Shuffle<4, 12, 5, 13, 6, 14, 7, 15>(zeros, bits))};
}

ALWAYS_INLINE std::array<Vec<float>, 2> LoadPair(const float* from) {
  return {Load(from), Load(from + kLanes)};
}

// Drops the lower halves.
ALWAYS_INLINE void StorePair(Bfloat* to, Vec<float> first, Vec<float> second) {
  using Halves = Vec<uint16_t, 2 * kLanes>;
  const Halves bits = Shuffle<1, 3, 5, 7, 9, 11, 13, 15>(__builtin_bit_cast(Halves, first),
                                                         __builtin_bit_cast(Halves, second));
  std::memcpy(to, &bits, sizeof bits);
}

}  // namespace kernels::simd
