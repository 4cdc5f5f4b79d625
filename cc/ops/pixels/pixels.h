// Conversion between 8-bit pixels and images of float32 or int32.
#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

constexpr int32_t kRgbaBytes = 4;

struct WideImage {
  DType dtype;
  int32_t pixels;
  int32_t channels;
};

// Takes the bytes, and gives the image.
OperatorPtr PrepareFromPixels(const WideImage& image, int32_t bytes_per_pixel);

// Takes the image, and gives RGBA bytes and a Bool that says whether any value was clamped.
OperatorPtr PrepareToPixels(const WideImage& image, bool normalized, uint8_t alpha);

}  // namespace kernels::ops
