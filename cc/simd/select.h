#pragma once

#include "cc/simd/vec.h"

namespace kernels::simd {

// `mask ? a : b`. With relaxed SIMD it is one instruction on x86, where that takes three.
ALWAYS_INLINE Vec<float> Select(Mask mask, Vec<float> a, Vec<float> b) {
#ifdef __wasm_relaxed_simd__
  return BitCast<float>(
      wasm_i32x4_relaxed_laneselect(BitCast<int32_t>(a), BitCast<int32_t>(b), mask));
#else
  return mask ? a : b;
#endif
}

}  // namespace kernels::simd
