// The geometry of resizing, cropping and warping images.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/arithmetic.h"

namespace kernels {

enum class Interpolation : int32_t { kNearest, kBilinear };

// The sizes of [batch, height, width, channels] images, before and after they are resampled.
struct Resampling {
  Size batch;
  Size channels;
  Size in_h;
  Size in_w;
  Size out_h;
  Size out_w;

  // In elements. Only for a tensor that has some.
  size_t in_row() const { return static_cast<size_t>(in_w) * channels; }
  size_t out_row() const { return static_cast<size_t>(out_w) * channels; }
};

// What lies beyond the edges of an image.
enum class FillMode : int32_t { kConstant, kReflect, kWrap, kNearest };

}  // namespace kernels
