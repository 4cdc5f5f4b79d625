// Vector constants that are cheap inside a loop.
#pragma once

#include "cc/simd/vec.h"

namespace kernels::simd {
namespace internal {

// Not const, so that the compiler cannot put the value in place of a load.
template <auto kValue>
inline auto stored_constant = kValue;  // NOLINT(modernize-use-std-numbers)

}  // namespace internal

// `kValue` in each lane, loaded from memory. V8 builds a literal vector other than 0 anew at each
// use, in three instructions, which for a polynomial is more work than its arithmetic.
template <auto kValue>
ALWAYS_INLINE Vec<decltype(kValue)> Constant() {
#ifdef __wasm_simd128__
  return internal::stored_constant<kValue>;
#else
  return kValue;
#endif
}

}  // namespace kernels::simd
