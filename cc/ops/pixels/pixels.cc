#include "cc/ops/pixels/pixels.h"

#include <algorithm>
#include <array>

#include "cc/runtime/parallel.h"
#include "cc/simd/constant.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"

namespace kernels::ops {
namespace {

using simd::kLanes;
using simd::Mask;
using simd::Vec;

constexpr Cost kWideningCost = 2;
constexpr Cost kNarrowingCost = 6;

// A pixel is one vector. If it has fewer than four channels, the vector reaches into the next
// pixels, which are written after it. So only the last three need exact loads and stores.
template <typename T>
MICRO_KERNEL void Widen(const uint8_t* bytes, size_t bytes_per_pixel, size_t count, size_t channels,
                        T* out) {
  for (; count >= kLanes; --count, bytes += bytes_per_pixel, out += channels) {
    simd::Store(out, simd::Convert<T>(simd::Convert<int32_t>(simd::Load(bytes))));
  }
  for (; count > 0; --count, bytes += bytes_per_pixel, out += channels) {
    std::copy_n(bytes, channels, out);
  }
}

// Rounds x * scale, which is from 0 to 255, to the nearest whole number. `scale` is 1 or 255.
ALWAYS_INLINE Vec<uint32_t> RoundScaled(Vec<float> x, float scale) {
  const Vec<float> half = simd::Constant<0.5f>();
  const Vec<float> rounded = simd::Floor(x * scale + half);
  // A product just below a half may itself have been rounded up to it. This test for that is exact,
  // because `scale + 1` is a power of two.
  const Mask one_too_many = x * (scale + 1) - (rounded - half) < x;
  // Adding 2^23 leaves a whole number in the low bits, in fewer instructions than a conversion.
  const Vec<float> shift = simd::Constant<0x1p23f>();
  return simd::BitCast<uint32_t>(simd::BitCast<int32_t>(rounded + shift) -
                                 simd::BitCast<int32_t>(shift) + one_too_many);
}

// Takes four pixels at a time, with a vector for each channel. Returns whether it clamped a value.
template <typename T>
MICRO_KERNEL bool Narrow(const T* image, size_t channels, size_t count, float white, uint32_t alpha,
                         uint32_t* rgba) {
  const float scale = UINT8_MAX / white;
  Mask clamped = 0;
  const auto to_bytes = [&](Vec<T> values) INLINE_LAMBDA {
    const Vec<float> x = simd::Convert<float>(values);
    clamped |= (x < 0.0f) | (x > white);
    const Vec<float> not_negative = simd::KeepGreater(simd::Splat(0.0f), x);
    return RoundScaled(simd::KeepLess(not_negative, simd::Splat(white)), scale);
  };
  std::array<T, size_t{kLanes} * kRgbaBytes> last_pixels{};
  for (size_t pixel = 0; pixel < count; pixel += kLanes) {
    const size_t left = count - pixel;
    const T* from = image + pixel * channels;
    if (left <= kLanes) {
      std::copy_n(from, left * channels, last_pixels.data());
      from = last_pixels.data();
    }
    Vec<uint32_t> packed = alpha << 24;
    if (channels == 1) {
      const Vec<uint32_t> grey = to_bytes(simd::Load(from));
      packed |= grey | grey << 8 | grey << 16;
    } else {
      std::array<Vec<T>, kLanes> planes;
      simd::Unroll<kLanes>([&](auto i)
                               INLINE_LAMBDA { planes[i] = simd::Load(from + i * channels); });
      simd::Transpose(planes[0], planes[1], planes[2], planes[3]);
      if (channels == kRgbaBytes) packed = to_bytes(planes[3]) << 24;
      packed |= to_bytes(planes[0]) | to_bytes(planes[1]) << 8 | to_bytes(planes[2]) << 16;
    }
    simd::StoreFirst(rgba + pixel, packed, std::min<size_t>(left, kLanes));
  }
  return simd::AnyLane(clamped);
}

}  // namespace

OperatorPtr PrepareFromPixels(const WideImage& image, int32_t bytes_per_pixel) {
  DCHECK(image.channels <= bytes_per_pixel && bytes_per_pixel <= kRgbaBytes);
  return MakeOperator([image, bytes_per_pixel](const Arguments& arguments) {
    if (image.channels == 0) return;
    ParallelFor(image.pixels, kWideningCost, [&](size_t begin, size_t end, size_t) {
      const auto widen = [&](auto* out) {
        Widen(arguments.input<uint8_t>() + begin * bytes_per_pixel, bytes_per_pixel, end - begin,
              image.channels, out + begin * image.channels);
      };
      image.dtype == DType::kInt32 ? widen(arguments.output<int32_t>()) : widen(arguments.output());
    });
  });
}

OperatorPtr PrepareToPixels(const WideImage& image, bool normalized, uint8_t alpha) {
  DCHECK(image.channels == 1 || image.channels == 3 || image.channels == kRgbaBytes);
  const float white = normalized ? 1 : UINT8_MAX;
  return MakeOperator([image, white, alpha](const Arguments& arguments) {
    Bool* const clamped = arguments.output<Bool>(1);
    *clamped = 0;
    ParallelFor(image.pixels, kNarrowingCost, [&](size_t begin, size_t end, size_t) {
      const auto narrow = [&](const auto* values) {
        return Narrow(values + begin * image.channels, image.channels, end - begin, white, alpha,
                      arguments.output<uint32_t>() + begin);
      };
      const bool any = image.dtype == DType::kInt32 ? narrow(arguments.input<int32_t>())
                                                    : narrow(arguments.input());
      // Threads may race to this byte, but all of them write the same value.
      if (any) *clamped = 1;
    });
  });
}

}  // namespace kernels::ops
