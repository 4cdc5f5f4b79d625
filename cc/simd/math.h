// Exponentials, logarithms and the activations made of them, on four lanes.
//
// Errors are in units in the last place (ulp) of the exact result, and hold in every build. NaN,
// infinities and signed zeros come out as from the C library. The polynomials are minimax fits.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>

#include "cc/simd/constant.h"
#include "cc/simd/vec.h"

namespace kernels::simd {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();

ALWAYS_INLINE Vec<float> Abs(Vec<float> x) { return __builtin_elementwise_abs(x); }
ALWAYS_INLINE Vec<float> Sqrt(Vec<float> x) { return __builtin_elementwise_sqrt(x); }
ALWAYS_INLINE Vec<float> Floor(Vec<float> x) { return __builtin_elementwise_floor(x); }
// Halves go to the even neighbour.
ALWAYS_INLINE Vec<float> Round(Vec<float> x) { return __builtin_elementwise_rint(x); }

// The IEEE minimum and maximum: NaN wins, and -0 is below +0. The two orders of the operands differ
// only in those cases. WebAssembly's own instructions are slower, as they also make NaN canonical.
ALWAYS_INLINE Vec<float> Min(Vec<float> a, Vec<float> b) {
  return BitCast<float>(BitCast<int32_t>(KeepLess(a, b)) | BitCast<int32_t>(KeepLess(b, a)));
}
ALWAYS_INLINE Vec<float> Max(Vec<float> a, Vec<float> b) {
  const Vec<float> one = KeepGreater(a, b);
  const Vec<float> other = KeepGreater(b, a);
  return BitCast<float>((BitCast<int32_t>(one) & BitCast<int32_t>(other)) | (one != other));
}
template <std::integral T>
ALWAYS_INLINE Vec<T> Min(Vec<T> a, Vec<T> b) {
  return __builtin_elementwise_min(a, b);
}
template <std::integral T>
ALWAYS_INLINE Vec<T> Max(Vec<T> a, Vec<T> b) {
  return __builtin_elementwise_max(a, b);
}

// Negates `magnitude` where the sign bit of `x` is set.
ALWAYS_INLINE Vec<float> WithSignOf(Vec<float> x, Vec<float> magnitude) {
  const Vec<uint32_t> sign = BitCast<uint32_t>(x) & Constant<0x80000000U>();
  return BitCast<float>(BitCast<uint32_t>(magnitude) ^ sign);
}

// The coefficients start from the constant term.
template <auto kFirst, auto... kHigher, typename V>
ALWAYS_INLINE V Polynomial(V x) {
  if constexpr (sizeof...(kHigher) == 0) {
    return Constant<kFirst>();
  } else if constexpr (std::same_as<V, Vec<float>>) {
    return MulAdd(Polynomial<kHigher...>(x), x, Constant<kFirst>());
  } else {
    return Polynomial<kHigher...>(x) * x + Constant<kFirst>();
  }
}

namespace internal {

// ln 2 in two parts. The first is short enough for its product with any exponent to be exact.
constexpr float kLn2High = 0x1.62e4p-1f;  // NOLINT(modernize-use-std-numbers): cut short on purpose
constexpr float kLn2Low = 0x1.7f7d1cp-20f;

// e^x = 2^n (1 + fraction).
struct Exponential {
  Vec<uint32_t> biased_n;  // Its low bits are n + 127.
  Vec<float> fraction;

  // 2^n, but 0 for n = -127 and infinity for n = 128.
  ALWAYS_INLINE Vec<float> power() const { return BitCast<float>(biased_n << 23); }
};

ALWAYS_INLINE Exponential SplitExponential(Vec<float> x) {
  // Adding it rounds to an integer, which is left in the low bits.
  const Vec<float> shift = Constant<0x1.8p23f + 127>();
  const Vec<float> shifted = MulAdd(x, Constant<std::numbers::log2e_v<float>>(), shift);
  const Vec<float> n = shifted - shift;
  const Vec<float> r = MulAdd(n, Constant<-kLn2Low>(), MulAdd(n, Constant<-kLn2High>(), x));
  const Vec<float> tail =
      Polynomial<0.49999997f, 0.166665465f, 0.0416674353f, 0.00836625881f, 0.00138706458f>(r);
  return {BitCast<uint32_t>(shifted), MulAdd(r * r, tail, r)};
}

// 1 - e^x for x <= 0, and +0 at either zero.
ALWAYS_INLINE Vec<float> OneMinusExp(Vec<float> x) {
  const Exponential e = SplitExponential(KeepGreater(x, Constant<-20.0f>()));
  return MulAdd(-e.power(), e.fraction, Constant<1.0f>() - e.power());
}

// x = 2^n (1 + fraction), with 1 + fraction between √½ and √2.
struct Logarithm {
  Vec<float> n;
  Vec<float> fraction;
};

// For a positive `x` that is neither subnormal nor infinite.
ALWAYS_INLINE Logarithm SplitNormalLogarithm(Vec<float> x) {
  const Vec<uint32_t> root_half = BitCast<uint32_t>(Constant<std::numbers::sqrt2_v<float> / 2>());
  const Vec<uint32_t> bits = BitCast<uint32_t>(x) - root_half;
  return {Convert<float>(BitCast<int32_t>(bits) >> 23),
          BitCast<float>((bits & Constant<0x7fffffU>()) + root_half) - Constant<1.0f>()};
}

// For a positive, finite `x`.
ALWAYS_INLINE Logarithm SplitLogarithm(Vec<float> x) {
  const Mask subnormal = x < Constant<0x1p-126f>();
  const auto [n, fraction] = SplitNormalLogarithm(subnormal ? x * Constant<0x1p23f>() : x);
  return {n - BitCast<float>(subnormal & BitCast<int32_t>(Constant<23.0f>())), fraction};
}

ALWAYS_INLINE Vec<float> LogOf(Logarithm split) {
  const auto [n, f] = split;
  // log(1 + f) = 2 atanh(s) = 2s + s tail, and 2s = f - s f.
  const Vec<float> s = f / (f + Constant<2.0f>());
  const Vec<float> tail = s * s * Polynomial<0.666667759f, 0.399775833f, 0.298708081f>(s * s);
  const Vec<float> small = MulAdd(s, tail - f, n * Constant<kLn2Low>()) + f;
  return MulAdd(n, Constant<kLn2High>(), small);
}

// Out of line, as few inputs need it.
[[gnu::noinline]] inline Vec<float> LogOfAny(Vec<float> x) {
  const Vec<float> special = x == 0.0f ? Splat(-kInfinity) : x < 0.0f ? Splat(kNaN) : x;
  const Mask ordinary = (x > 0.0f) & (x < kInfinity);
  return ordinary ? LogOf(SplitLogarithm(x)) : special;
}

}  // namespace internal

// Within 1.5 ulp.
ALWAYS_INLINE Vec<float> Exp(Vec<float> x) {
  const internal::Exponential e =
      internal::SplitExponential(Clamp(x, Constant<-104.0f>(), Constant<89.0f>()));
  // 2^n in two halves, since at either end of the range it is no float itself.
  const Vec<uint32_t> both = e.biased_n + Constant<127U>();
  const Vec<uint32_t> half = both >> 1;
  const Vec<float> first = BitCast<float>(half << 23);
  return MulAdd(first, e.fraction, first) * BitCast<float>((both - half) << 23);
}

// A faster Exp for x <= 0, within 1.5 ulp. Results below 2^-126 may become 0.
ALWAYS_INLINE Vec<float> ExpOfNonPositive(Vec<float> x) {
  const internal::Exponential e = internal::SplitExponential(KeepGreater(x, Constant<-88.0f>()));
  return MulAdd(e.power(), e.fraction, e.power());
}

// e^x - 1, within 2.5 ulp.
ALWAYS_INLINE Vec<float> Expm1(Vec<float> x) {
  const internal::Exponential e =
      internal::SplitExponential(Clamp(x, Constant<-20.0f>(), Constant<89.0f>()));
  // Half of 2^n, which is still a float for the largest results.
  const Vec<float> half = BitCast<float>((e.biased_n - 1) << 23);
  const Vec<float> result = MulAdd(half, e.fraction, half - Constant<0.5f>()) * 2.0f;
  return Abs(x) < Constant<0x1p-25f>() ? x : result;
}

// Within 3 ulp. Results below 2^-126 may become 0.
ALWAYS_INLINE Vec<float> Sigmoid(Vec<float> x) {
  const internal::Exponential e =
      internal::SplitExponential(Clamp(-x, Constant<-88.0f>(), Constant<89.0f>()));
  const Vec<float> one = Constant<1.0f>();
  return one / MulAdd(e.power(), e.fraction + one, one);
}

// Within 1.5 ulp.
ALWAYS_INLINE Vec<float> Elu(Vec<float> x) { return x < 0.0f ? -internal::OneMinusExp(x) : x; }

// Within 3 ulp, and never beyond ±1.
ALWAYS_INLINE Vec<float> Tanh(Vec<float> x) {
  const Vec<float> t = internal::OneMinusExp(Abs(x) * Constant<-2.0f>());
  return WithSignOf(x, t / (Constant<2.0f>() - t));
}

// Within 4 ulp, and never beyond ±1.
ALWAYS_INLINE Vec<float> Erf(Vec<float> x) {
  const Vec<float> a = KeepLess(Abs(x), Constant<4.0f>());
  // One polynomial follows log(erfc(a)) over the whole range, as none does erf itself.
  const Vec<float> log_erfc =
      a * Polynomial<-1.12837923f, -0.636614382f, -0.102839418f, 0.0194219202f, -0.000384847779f,
                     -0.00109572406f, 0.000316585094f, -0.0000306727998f>(a);
  return WithSignOf(x, internal::OneMinusExp(log_erfc));
}

// Within 1.5 ulp.
ALWAYS_INLINE Vec<float> Log(Vec<float> x) {
  const Mask normal = (x >= Constant<0x1p-126f>()) & (x < Constant<kInfinity>());
  if (AnyLane(~normal)) [[unlikely]] {
    return internal::LogOfAny(x);
  }
  return internal::LogOf(internal::SplitNormalLogarithm(x));
}

// log(1 + x), within 2 ulp.
ALWAYS_INLINE Vec<float> Log1p(Vec<float> x) {
  const Vec<float> sum = x + Constant<1.0f>();
  // What rounding took from the sum, times the slope there. At -1 and infinity that is NaN.
  const Vec<float> correction = (x - (sum - Constant<1.0f>())) / sum;
  const Vec<float> result =
      Log(sum) + (Abs(correction) < Constant<1.0f>() ? correction : Splat(0.0f));
  return x == 0.0f ? x : result;
}

// log(1 + e^x), within 3 ulp. Results below 2^-126 may become 0.
ALWAYS_INLINE Vec<float> Softplus(Vec<float> x) {
  return KeepGreater(x, Splat(0.0f)) + Log1p(ExpOfNonPositive(-Abs(x)));
}

}  // namespace kernels::simd
