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

// The first four take the nearest value, and differ in how they round a position.
enum class ResamplingFilter : int32_t { kHalfDown, kHalfUp, kFloor, kCeil, kLinear, kCubic };

enum class GridFilter : int32_t { kNearest, kLinear, kCubic };
enum class GridEdge : int32_t { kZeros, kBorder, kReflection };

// What lies beyond the edges of an image.
enum class FillMode : int32_t { kConstant, kReflect, kWrap, kNearest };

}  // namespace kernels
