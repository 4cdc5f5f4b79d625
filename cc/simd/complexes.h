// Four complex numbers, with their parts apart.
#pragma once

#include "cc/simd/vec.h"

namespace kernels::simd {

struct Complexes {
  Vec<float> real;
  Vec<float> imag;
};

ALWAYS_INLINE Complexes Add(Complexes a, Complexes b) { return {a.real + b.real, a.imag + b.imag}; }

ALWAYS_INLINE Complexes Subtract(Complexes a, Complexes b) {
  return {a.real - b.real, a.imag - b.imag};
}

ALWAYS_INLINE Complexes Multiply(Complexes a, Complexes b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

}  // namespace kernels::simd
