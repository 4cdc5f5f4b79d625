// Helpers that own a loop and its tail, so that kernels hold only arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "cc/simd/vec.h"

// For the lambdas of these helpers: arrays of vectors stay in registers only once they are inlined.
#define INLINE_LAMBDA __attribute__((always_inline))

namespace kernels::simd {

// Calls `body(i)` for i from 0 to kCount - 1, with `i` a compile-time constant.
template <int32_t kCount, typename Body>
ALWAYS_INLINE void Unroll(const Body& body) {
  [&]<int32_t... kIndex>(std::integer_sequence<int32_t, kIndex...>) INLINE_LAMBDA {
    (body(std::integral_constant<int32_t, kIndex>()), ...);
  }(std::make_integer_sequence<int32_t, kCount>());
}

// Steps through memory with one addition for each step. Left to itself the compiler keeps every
// multiple of the step in a variable, and V8 spills those. It may pass over addresses outside an
// array.
template <typename T>
class Cursor {
 public:
  Cursor(T* base, size_t offset, size_t step)
      : address_(reinterpret_cast<uintptr_t>(base) + offset * sizeof(T)), step_(step * sizeof(T)) {}

  ALWAYS_INLINE T* Next() {
    asm("" : "+r"(address_));
    return reinterpret_cast<T*>(
        std::exchange(address_, address_ + step_));  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  uintptr_t address_;
  size_t step_;
};

// Calls `body(i, lanes)` for each vector of `count` elements. `lanes` is the constant kLanes but
// for the tail, so LoadFirst and StoreFirst in the body cost nothing extra.
template <typename Body>
ALWAYS_INLINE void ForEachVector(size_t count, const Body& body) {
  size_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, size_t{kLanes});
  if (i < count) body(i, count - i);
}

// out[i] = op(inputs[i]...). `out` may be one of the inputs.
template <typename Out, typename Op, typename... In>
ALWAYS_INLINE void Transform(size_t count, Out* out, const Op& op, const In*... inputs) {
  ForEachVector(count, [&](size_t i, size_t lanes) INLINE_LAMBDA {
    StoreFirst(out + i, op(LoadFirst(inputs + i, lanes)...), lanes);
  });
}

template <typename T>
ALWAYS_INLINE void Fill(T* out, size_t count, std::type_identity_t<T> value) {
  Transform(count, out, [&] { return Splat(value); });
}

// For short rows: memcpy becomes `memory.copy`, which leaves WebAssembly for a call into the host.
template <typename T>
ALWAYS_INLINE void Copy(const T* from, size_t count, T* to) {
  Transform(count, to, [](Vec<T> x) { return x; }, from);
}

// to[i] += scale * from[i].
ALWAYS_INLINE void AddScaled(const float* from, size_t count, float scale, float* to) {
  const auto add = [&](Vec<float> x, Vec<float> sum) { return MulAdd(x, Splat(scale), sum); };
  Transform(count, to, add, from, to);
}

}  // namespace kernels::simd
