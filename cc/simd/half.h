// Conversion between float16 and float32. Neither direction computes with a subnormal float32 of
// its own making, which many processors take a hundred times as long over.
#pragma once

#include <array>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/simd/constant.h"
#include "cc/simd/vec.h"

namespace kernels::simd {
namespace half_internal {

constexpr int32_t kSign = 0x8000;
constexpr int32_t kInfiniteBits = 0x7c00;
constexpr int32_t kQuietNan = 0x7e00;
constexpr float kLeastNormal = 0x1p-14F;
// The bits of fraction that float32 has in addition, and the difference of the exponents' biases.
constexpr int32_t kExtraBits = 13;
constexpr int32_t kRebias = (127 - 15) << 23;

}  // namespace half_internal

// Exact.
ALWAYS_INLINE Vec<float> FromHalves(Vec<Half> halves) {
  using namespace half_internal;  // NOLINT(google-build-using-namespace)
  const Vec<int32_t> bits = Convert<int32_t>(halves);
  const Vec<int32_t> size = bits & Constant<~kSign>();
  const Vec<int32_t> rebias = Constant<kRebias>();
  // A second shift of the exponent fills it with ones.
  const Vec<float> normal = BitCast<float>((size << kExtraBits) + rebias +
                                           ((size > Constant<kInfiniteBits - 1>()) & rebias));
  // A subnormal has no leading 1. Read without it, any other number would come out no smaller.
  const Vec<float> value = KeepLess(normal, normal + normal - Constant<kLeastNormal>());
  return BitCast<float>(BitCast<uint32_t>(value) | BitCast<uint32_t>(bits ^ size) << 16);
}

ALWAYS_INLINE std::array<Vec<float>, 2> LoadPair(const Half* from) {
  return {FromHalves(Load(from)), FromHalves(Load(from + kLanes))};
}

ALWAYS_INLINE Mask AreFinite(Vec<Half> halves) {
  return (Convert<int32_t>(halves) & half_internal::kInfiniteBits) != half_internal::kInfiniteBits;
}

// To the nearest, and of two the even one.
ALWAYS_INLINE Vec<Half> ToHalves(Vec<float> x) {
  using namespace half_internal;  // NOLINT(google-build-using-namespace)
  const Vec<int32_t> bits = BitCast<int32_t>(x);
  const Vec<int32_t> size = bits & INT32_MAX;
  // Just under half a step, or a whole half where that leads to an even number.
  const Vec<int32_t> nudge = (1 << (kExtraBits - 1)) - 1 + (size >> kExtraBits & 1);
  const Vec<int32_t> normal =
      KeepLess((size - kRebias + nudge) >> kExtraBits, Splat(kInfiniteBits));
  // Above 0.5, float32 has the steps of float16's subnormals, so an addition rounds to those.
  const Vec<int32_t> subnormal =
      BitCast<int32_t>(BitCast<float>(size) + 0.5F) - BitCast<int32_t>(Splat(0.5F));
  const Vec<int32_t> number = BitCast<float>(size) < kLeastNormal ? subnormal : normal;
  return Convert<Half>((x != x ? Splat(kQuietNan) : number) | (bits >> 16 & kSign));
}

}  // namespace kernels::simd
