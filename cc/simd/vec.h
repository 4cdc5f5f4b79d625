// Vec<T>: four lanes, in every build. Without SIMD the compiler turns them into four scalars.
//
// The usual operators work lane by lane, and take a scalar on either side. A comparison gives a
// Mask of 0 or -1, which `mask ? a : b` selects by.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#ifdef __wasm_simd128__
#include <wasm_simd128.h>
#endif

#define ALWAYS_INLINE [[gnu::always_inline]] inline

// V8 optimises a function only for its next call, so hot loops live in small functions of their
// own. That also gives each the whole register file. Binaryen would inline one with a single
// caller, which the linker flags forbid.
#define MICRO_KERNEL [[gnu::noinline]]

namespace kernels::simd {

constexpr int32_t kLanes = 4;

template <typename T, int kCount = kLanes>
using Vec = T __attribute__((ext_vector_type(kCount)));

using Mask = Vec<int32_t>;

template <typename T>
ALWAYS_INLINE Vec<T> Splat(T value) {
  return value;
}

template <typename T>
ALWAYS_INLINE Vec<T> Load(const T* from) {
  Vec<T> vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

// Volatile, so that stores keep their order. The compiler would reverse those of an unrolled loop,
// which then go back and forth between cache lines, and take up to a fifth longer.
template <typename T>
ALWAYS_INLINE void Store(T* to, std::type_identity_t<Vec<T>> vector) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    Vec<T> vector;
  };
  reinterpret_cast<volatile Unaligned*>(to)->vector = vector;
}

// Reads `count` elements, 1 to kLanes. The lanes beyond them hold `fill`.
template <typename T>
ALWAYS_INLINE Vec<T> LoadFirst(const T* from, size_t count, std::type_identity_t<T> fill = 0) {
  if (count == kLanes) return Load(from);
  Vec<T> vector = fill;
#ifdef __wasm_simd128__
  if constexpr (sizeof vector == sizeof(v128_t)) {
    if (count == 1) return Vec<T>(wasm_v128_load32_lane(from, v128_t(vector), 0));
    const v128_t pair = wasm_v128_load64_lane(from, v128_t(vector), 0);
    return Vec<T>(count == 2 ? pair : wasm_v128_load32_lane(from + 2, pair, 2));
  }
#endif
  vector[0] = from[0];
  if (count > 1) vector[1] = from[1];
  if (count > 2) vector[2] = from[2];
  return vector;
}

// Writes `count` lanes, 1 to kLanes.
template <typename T>
ALWAYS_INLINE void StoreFirst(T* to, std::type_identity_t<Vec<T>> vector, size_t count) {
  if (count == kLanes) return Store(to, vector);
#ifdef __wasm_simd128__
  if constexpr (sizeof vector == sizeof(v128_t)) {
    if (count == 1) return wasm_v128_store32_lane(to, v128_t(vector), 0);
    wasm_v128_store64_lane(to, v128_t(vector), 0);
    if (count > 2) wasm_v128_store32_lane(to + 2, v128_t(vector), 2);
    return;
  }
#endif
  to[0] = vector[0];
  if (count > 1) to[1] = vector[1];
  if (count > 2) to[2] = vector[2];
}

// Converts each lane's value.
template <typename To, typename From>
ALWAYS_INLINE Vec<To> Convert(From vector) {
#ifdef __wasm_simd128__
  // Float64 goes by halves. If the compiler could see how they join, it would go a lane at a time.
  const auto opaque = [](v128_t half) {
    asm("" : "+r"(half));
    return half;
  };
  using Pair = Vec<double, 2>;
  if constexpr (std::is_same_v<From, Vec<double>> && std::is_same_v<To, float>) {
    const auto narrow = [&](Pair x) {
      return Vec<float>(opaque(wasm_f32x4_demote_f64x2_zero(opaque(v128_t(x)))));
    };
    return __builtin_shufflevector(narrow(vector.lo), narrow(vector.hi), 0, 1, 4, 5);
  } else if constexpr (sizeof(From) == sizeof(v128_t) && std::is_same_v<To, double>) {
    static_assert(std::is_same_v<From, Vec<float>> || std::is_same_v<From, Vec<int32_t>>);
    const auto widen = [&](From x) {
      const v128_t low = opaque(v128_t(x));
      return Pair(opaque(std::is_same_v<From, Vec<float>> ? wasm_f64x2_promote_low_f32x4(low)
                                                          : wasm_f64x2_convert_low_i32x4(low)));
    };
    return __builtin_shufflevector(widen(vector), widen(vector.zwzw), 0, 1, 2, 3);
  }
#endif
  return __builtin_convertvector(vector, Vec<To>);
}

// Keeps each lane's bits.
template <typename To, typename From>
ALWAYS_INLINE Vec<To> BitCast(From vector) {
  return __builtin_bit_cast(Vec<To>, vector);
}

// Picks lanes: 0 to 3 from `a`, 4 to 7 from `b`.
template <int... kIndices, typename V>
ALWAYS_INLINE V Shuffle(V a, V b) {
  return __builtin_shufflevector(a, b, kIndices...);
}

// Transposes the 4×4 matrix whose rows are the arguments.
template <typename V>
ALWAYS_INLINE void Transpose(V& a, V& b, V& c, V& d) {
  const V ab_low = Shuffle<0, 4, 1, 5>(a, b);
  const V ab_high = Shuffle<2, 6, 3, 7>(a, b);
  const V cd_low = Shuffle<0, 4, 1, 5>(c, d);
  const V cd_high = Shuffle<2, 6, 3, 7>(c, d);
  a = Shuffle<0, 1, 4, 5>(ab_low, cd_low);
  b = Shuffle<2, 3, 6, 7>(ab_low, cd_low);
  c = Shuffle<0, 1, 4, 5>(ab_high, cd_high);
  d = Shuffle<2, 3, 6, 7>(ab_high, cd_high);
}

// Makes the compiler compute `x` here. Left alone, it sinks each step of an unrolled sum into the
// next, which keeps the operands of all steps alive at once, and V8 then spills the sums.
template <typename V>
ALWAYS_INLINE void ComputeNow([[maybe_unused]] V& x) {
#ifdef __wasm_simd128__
  asm volatile("" : "+r"(x) : : "memory");
#endif
}

// a * b + c. Relaxed SIMD rounds once where the host can.
ALWAYS_INLINE Vec<float> MulAdd(Vec<float> a, Vec<float> b, Vec<float> c) {
#ifdef __wasm_relaxed_simd__
  return BitCast<float>(
      wasm_f32x4_relaxed_madd(BitCast<int32_t>(a), BitCast<int32_t>(b), BitCast<int32_t>(c)));
#else
  return a * b + c;
#endif
}

// int32 arithmetic wraps.
ALWAYS_INLINE Vec<int32_t> Add(Vec<int32_t> a, Vec<int32_t> b) {
  return BitCast<int32_t>(BitCast<uint32_t>(a) + BitCast<uint32_t>(b));
}
ALWAYS_INLINE Vec<int32_t> Subtract(Vec<int32_t> a, Vec<int32_t> b) {
  return BitCast<int32_t>(BitCast<uint32_t>(a) - BitCast<uint32_t>(b));
}
ALWAYS_INLINE Vec<int32_t> Multiply(Vec<int32_t> a, Vec<int32_t> b) {
  return BitCast<int32_t>(BitCast<uint32_t>(a) * BitCast<uint32_t>(b));
}
ALWAYS_INLINE Vec<float> Add(Vec<float> a, Vec<float> b) { return a + b; }
ALWAYS_INLINE Vec<float> Subtract(Vec<float> a, Vec<float> b) { return a - b; }
ALWAYS_INLINE Vec<float> Multiply(Vec<float> a, Vec<float> b) { return a * b; }

ALWAYS_INLINE Vec<int32_t> MulAdd(Vec<int32_t> a, Vec<int32_t> b, Vec<int32_t> c) {
  return Add(Multiply(a, b), c);
}

// `candidate` where it is greater, else `best`: a NaN in `best` stays, and one in `candidate` never
// wins. One instruction on x86, where the IEEE maximum takes eight.
ALWAYS_INLINE Vec<float> KeepGreater(Vec<float> best, Vec<float> candidate) {
#ifdef __wasm_simd128__
  return BitCast<float>(wasm_f32x4_pmax(BitCast<int32_t>(best), BitCast<int32_t>(candidate)));
#else
  return best < candidate ? candidate : best;
#endif
}
ALWAYS_INLINE Vec<int32_t> KeepGreater(Vec<int32_t> best, Vec<int32_t> candidate) {
  return __builtin_elementwise_max(best, candidate);
}

// The mirror image of KeepGreater.
ALWAYS_INLINE Vec<float> KeepLess(Vec<float> best, Vec<float> candidate) {
#ifdef __wasm_simd128__
  return BitCast<float>(wasm_f32x4_pmin(BitCast<int32_t>(best), BitCast<int32_t>(candidate)));
#else
  return candidate < best ? candidate : best;
#endif
}
ALWAYS_INLINE Vec<int32_t> KeepLess(Vec<int32_t> best, Vec<int32_t> candidate) {
  return __builtin_elementwise_min(best, candidate);
}

// NaN stays NaN.
ALWAYS_INLINE Vec<float> Clamp(Vec<float> x, Vec<float> low, Vec<float> high) {
  return KeepLess(KeepGreater(x, low), high);
}

// Combines the four lanes, and gives the result in each.
template <typename V, typename Combine>
ALWAYS_INLINE V AcrossLanes(V x, const Combine& combine) {
  const V pairs = combine(x, Shuffle<2, 3, 0, 1>(x, x));
  return combine(pairs, Shuffle<1, 0, 3, 2>(pairs, pairs));
}

ALWAYS_INLINE float SumOfLanes(Vec<float> x) { return (x[0] + x[2]) + (x[1] + x[3]); }

ALWAYS_INLINE bool AnyLane(Mask mask) {
#ifdef __wasm_simd128__
  return wasm_v128_any_true(mask);
#else
  return __builtin_reduce_or(mask) != 0;
#endif
}

// Writes four masks as sixteen bytes of 0 or 1.
ALWAYS_INLINE void StoreBools(uint8_t* to, Mask a, Mask b, Mask c, Mask d) {
#ifdef __wasm_simd128__
  wasm_v128_store(to, wasm_i8x16_abs(wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(a, b),
                                                             wasm_i16x8_narrow_i32x4(c, d))));
#else
  const Mask masks[] = {a, b, c, d};
  for (int32_t i = 0; i < 4; ++i) Store(to + i * kLanes, Convert<uint8_t>(-masks[i]));
#endif
}

}  // namespace kernels::simd
