// Conversion between 8-bit pixels and images of float32 or int32, which are [pixels, channels].
// The bytes are in a tensor of uint8, or of bool, which is TensorFlow.js's only dtype of that size.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

// Widens the first `channels` of each pixel's `bytes_per_pixel` bytes, of which there are at most
// four, to values from 0 to 255.
Status FromPixels(Input bytes, Output out, Size pixels, Positive bytes_per_pixel, Size channels);

// Rounds an image of 1, 3 or 4 channels to RGBA bytes, halves upwards. White is 1 with `normalized`
// and else 255. A value beyond black or white is clamped, and sets the one bool of `clamped`; NaN
// gives 0. An image with no fourth channel gets `alpha`, which is at most 255.
Status ToPixels(Input image, Output rgba, Output clamped, Size pixels, Positive channels,
                Flag normalized, Size alpha);

}  // namespace kernels::api
