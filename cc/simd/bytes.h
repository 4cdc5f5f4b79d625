// Vectors that are full of bytes. Their overloads let one template serve floats and bytes alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cc/simd/loops.h"
#include "cc/simd/vec.h"

namespace kernels::simd {

// A number from 0 to 255. It is not uint8_t, whose vectors have four lanes to go with a float's.
using Byte = char8_t;

// Without SIMD each lane is a variable, so more of them would only make more code.
#ifdef __wasm_simd128__
constexpr int32_t kByteLanes = 16;
#else
constexpr int32_t kByteLanes = kLanes;
#endif

using Bytes = Vec<uint8_t, kByteLanes>;

// The lanes of the vector that Load gives for a T, and its type.
template <typename T>
constexpr int32_t kLanesOf = std::is_same_v<T, Byte> ? kByteLanes : kLanes;
template <typename T>
using VectorOf = Vec<std::conditional_t<std::is_same_v<T, Byte>, uint8_t, T>, kLanesOf<T>>;

ALWAYS_INLINE Bytes Splat(Byte value) { return static_cast<uint8_t>(value); }

ALWAYS_INLINE Bytes Load(const Byte* from) {
  Bytes vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

// Volatile for the reason that vec.h gives.
ALWAYS_INLINE void Store(Byte* to, Bytes vector) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Bytes vector;
  };
  reinterpret_cast<volatile Unaligned*>(to)->vector = vector;
}

// A last vector that is not whole overlaps the one before it, so the arrays must not overlap.
MICRO_KERNEL inline void Copy(const Byte* from, size_t count, Byte* to) {
  if (count < kByteLanes) {
    // Volatile, or this would become a call of memcpy.
#pragma nounroll
    for (size_t i = 0; i < count; ++i) static_cast<volatile Byte*>(to)[i] = from[i];
    return;
  }
  const size_t last = count - kByteLanes;
#pragma nounroll
  for (size_t i = 0; i < last; i += kByteLanes) Store(to + i, Load(from + i));
  Store(to + last, Load(from + last));
}

ALWAYS_INLINE void Fill(Byte* out, size_t count, Byte value) {
  if (count > 0) std::memset(out, value, count);
}

// Reads `count` bytes, 1 to kByteLanes. The lanes beyond them hold 0.
ALWAYS_INLINE Bytes LoadFirst(const Byte* from, size_t count) {
  if (count == kByteLanes) return Load(from);
  Byte lanes[kByteLanes] = {};
  Copy(from, count, lanes);
  return Load(lanes);
}

// Writes `count` lanes, 1 to kByteLanes.
ALWAYS_INLINE void StoreFirst(Byte* to, Bytes vector, size_t count) {
  if (count == kByteLanes) return Store(to, vector);
  Byte lanes[kByteLanes];
  Store(lanes, vector);
  Copy(lanes, count, to);
}

// Arithmetic on bytes saturates.
ALWAYS_INLINE Bytes Add(Bytes a, Bytes b) { return __builtin_elementwise_add_sat(a, b); }
ALWAYS_INLINE Bytes Subtract(Bytes a, Bytes b) { return __builtin_elementwise_sub_sat(a, b); }

ALWAYS_INLINE Bytes KeepGreater(Bytes best, Bytes candidate) {
  return __builtin_elementwise_max(best, candidate);
}
ALWAYS_INLINE Bytes KeepLess(Bytes best, Bytes candidate) {
  return __builtin_elementwise_min(best, candidate);
}

// out[i] = op(inputs[i]...). `out` may be one of the inputs.
template <typename Op, typename... In>
ALWAYS_INLINE void Transform(size_t count, Byte* out, const Op& op, const In*... inputs) {
  size_t i = 0;
#pragma nounroll
  for (; i + kByteLanes <= count; i += kByteLanes) Store(out + i, op(Load(inputs + i)...));
  if (i < count) StoreFirst(out + i, op(LoadFirst(inputs + i, count - i)...), count - i);
}

}  // namespace kernels::simd
