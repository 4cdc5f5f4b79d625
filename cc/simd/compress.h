// Moves chosen lanes to the front of a vector, as a filter over an array needs.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "cc/simd/vec.h"

namespace kernels::simd {

// The lanes that a mask chose.
class ChosenLanes {
 public:
  ALWAYS_INLINE explicit ChosenLanes(Mask mask) {
#ifdef __wasm_simd128__
    bits_ = wasm_i32x4_bitmask(mask);
#else
    for (int32_t lane = 0; lane < kLanes; ++lane) bits_ |= mask[lane] & (1 << lane);
#endif
    source_bytes_ = Load(kSourceBytes[bits_].data());
  }

  ALWAYS_INLINE size_t count() const { return std::popcount(bits_); }

  // The chosen lanes of `x` come first, in order. The others hold anything.
  template <typename T>
  ALWAYS_INLINE Vec<T> Compress(Vec<T> x) const {
#if defined(__wasm_relaxed_simd__)
    return BitCast<T>(wasm_i8x16_relaxed_swizzle(BitCast<int32_t>(x), source_bytes_));
#elif defined(__wasm_simd128__)
    return BitCast<T>(wasm_i8x16_swizzle(BitCast<int32_t>(x), source_bytes_));
#else
    const Mask lanes = (source_bytes_ & 0xFF) / 4;
    return {x[lanes[0]], x[lanes[1]], x[lanes[2]], x[lanes[3]]};
#endif
  }

 private:
  // For each set of lanes, where each byte of the result comes from.
  alignas(16) static constexpr auto kSourceBytes = [] {
    std::array<std::array<int32_t, kLanes>, 1 << kLanes> table{};
    for (size_t bits = 0; bits < table.size(); ++bits) {
      for (int32_t lane = 0, to = 0; lane < kLanes; ++lane) {
        if ((bits >> lane & 1) != 0) table[bits][to++] = 0x03020100 + lane * 0x04040404;
      }
    }
    return table;
  }();

  uint32_t bits_ = 0;
  Mask source_bytes_;
};

}  // namespace kernels::simd
