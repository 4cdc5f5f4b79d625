#include "cc/api/pixels.h"

#include "cc/api/support/execute.h"
#include "cc/ops/pixels/pixels.h"

namespace kernels::api {

Status FromPixels(Input bytes, Output out, Size pixels, Positive bytes_per_pixel, Size channels) {
  REQUIRE(bytes_per_pixel <= ops::kRgbaBytes, "bytes_per_pixel is {}, but must be at most 4",
          bytes_per_pixel);
  REQUIRE(channels <= bytes_per_pixel, "channels is {}, but bytes_per_pixel is only {}", channels,
          bytes_per_pixel);
  RETURN_IF_ERROR(bytes.RequireDType({DType::kUint8, DType::kBool}));
  REQUIRE_TENSOR(bytes, bytes.dtype(), pixels, bytes_per_pixel);
  RETURN_IF_ERROR(out.RequireDType({DType::kFloat32, DType::kInt32}));
  REQUIRE_TENSOR(out, out.dtype(), pixels, channels);
  return Execute(op::kFromPixels(), {bytes.As({pixels, bytes_per_pixel})},
                 {out.As({pixels, channels})});
}

Status ToPixels(Input image, Output rgba, Output clamped, Size pixels, Positive channels,
                Flag normalized, Size alpha) {
  REQUIRE(channels == 1 || channels == 3 || channels == 4, "channels is {}, but must be 1, 3 or 4",
          channels);
  REQUIRE(alpha <= UINT8_MAX, "alpha is {}, but must be at most 255", alpha);
  RETURN_IF_ERROR(image.RequireDType({DType::kFloat32, DType::kInt32}));
  REQUIRE_TENSOR(image, image.dtype(), pixels, channels);
  RETURN_IF_ERROR(rgba.RequireDType({DType::kUint8, DType::kBool}));
  REQUIRE_TENSOR(rgba, rgba.dtype(), pixels, 4);
  REQUIRE_TENSOR(clamped, DType::kBool, 1);
  return Execute(op::kToPixels({normalized, static_cast<uint8_t>(alpha)}),
                 {image.As({pixels, channels})}, {rgba.As({pixels, 4}), clamped.As({1})});
}

}  // namespace kernels::api
