// A pixel has at most four channels, so each is one vector. With fewer, the vector reaches into the
// pixels after it, and only the last few of a run need partial loads and stores.
#include "cc/ops/pixels/pixels.h"

#include <algorithm>

#include "cc/runtime/parallel.h"
#include "cc/simd/vec.h"

namespace kernels::ops {
namespace {

using simd::kLanes;
using simd::Mask;
using simd::Vec;

constexpr Cost kWideningCost = 2;
constexpr Cost kNarrowingCost = 6;

// How many of `count` pixels start a whole vector, however few channels they have.
size_t WholeVectors(size_t count) { return count - std::min<size_t>(count, kLanes - 1); }

template <typename T>
MICRO_KERNEL void Widen(const uint8_t* bytes, size_t bytes_per_pixel, size_t count, size_t channels,
                        T* out) {
  size_t pixel = 0;
  for (; pixel < WholeVectors(count); ++pixel, bytes += bytes_per_pixel, out += channels) {
    simd::Store(out, simd::Convert<T>(simd::Convert<int32_t>(simd::Load(bytes))));
  }
  for (; pixel < count; ++pixel, bytes += bytes_per_pixel, out += channels) {
    std::copy_n(bytes, channels, out);
  }
}

// Rounds x * scale to the nearest whole number, which it leaves in the low byte of each lane.
// `scale` is 1 or 255, and the product is from 0 to 255.
ALWAYS_INLINE Vec<int32_t> RoundToByte(Vec<float> x, float scale) {
  const Vec<float> rounded = __builtin_elementwise_floor(x * scale + 0.5f);
  // A product just below a half may itself have been rounded up to it. This test for that is exact,
  // because `scale + 1` is a power of two.
  const Mask one_too_many = x * (scale + 1) - (rounded - 0.5f) < x;
  return simd::BitCast<int32_t>(rounded + 0x1p23f) + one_too_many;
}

// Returns whether it clamped a value.
template <typename T>
MICRO_KERNEL bool Narrow(const T* image, size_t channels, size_t count, float white, uint8_t alpha,
                         uint8_t* rgba) {
  const float scale = UINT8_MAX / white;
  const Mask from_image = {-1, -1, -1, channels == kRgbaBytes ? -1 : 0};
  Mask clamped = 0;
  for (size_t pixel = 0; pixel < count; ++pixel, image += channels, rgba += kRgbaBytes) {
    const Vec<T> values = channels == 1       ? simd::Splat(*image)
                          : pixel + 1 < count ? simd::Load(image)
                                              : simd::LoadFirst(image, channels);
    const Vec<float> x = simd::KeepGreater(simd::Splat(0.0f), simd::Convert<float>(values));
    clamped |= (values < 0) | (x > white);
    const Vec<int32_t> levels = RoundToByte(simd::KeepLess(x, simd::Splat(white)), scale);
    simd::Store(rgba, simd::Convert<uint8_t>(from_image ? levels : simd::Splat<int32_t>(alpha)));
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
                      arguments.output<uint8_t>() + begin * kRgbaBytes);
      };
      const bool any = image.dtype == DType::kInt32 ? narrow(arguments.input<int32_t>())
                                                    : narrow(arguments.input());
      // Threads may race to this byte, but all of them write the same value.
      if (any) *clamped = 1;
    });
  });
}

}  // namespace kernels::ops
