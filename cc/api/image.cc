#include "cc/api/image.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cc/api/support/dimensions.h"
#include "cc/api/support/execute.h"

namespace kernels::api {
namespace {

Status RequireInSize(const TensorArgument& tensor, DType dtype, const Resampling& sizes) {
  REQUIRE_TENSOR(tensor, dtype, sizes.batch, sizes.in_h, sizes.in_w, sizes.channels);
  return Status::kOk;
}

Status RequireOutSize(const TensorArgument& tensor, DType dtype, const Resampling& sizes) {
  REQUIRE_TENSOR(tensor, dtype, sizes.batch, sizes.out_h, sizes.out_w, sizes.channels);
  return Status::kOk;
}

Status RequireNumericImages(Input images, const Resampling& sizes) {
  RETURN_IF_ERROR(images.RequireDType({DType::kFloat32, DType::kInt32}));
  return RequireInSize(images, images.dtype(), sizes);
}

std::array<int32_t, 4> InShape(const Resampling& sizes) {
  return {sizes.batch, sizes.in_h, sizes.in_w, sizes.channels};
}

std::array<int32_t, 4> OutShape(const Resampling& sizes) {
  return {sizes.batch, sizes.out_h, sizes.out_w, sizes.channels};
}

Status Resize(Input images, Output out, const Resampling& sizes, const op::Resizing& resizing) {
  const bool copies = resizing.method == Interpolation::kNearest;
  RETURN_IF_ERROR(RequireNumericImages(images, sizes));
  RETURN_IF_ERROR(RequireOutSize(out, copies ? images.dtype() : DType::kFloat32, sizes));
  REQUIRE(images.count() > 0 || out.count() == 0,
          "in_h is {} and in_w is {}, which leaves no pixel to resize", sizes.in_h, sizes.in_w);
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kResize(resizing), {images.As(Shape(InShape(sizes)))},
                 {out.As(Shape(OutShape(sizes)))});
}

Status ResizeGradient(Input dy, Output dx, const Resampling& sizes, const op::Resizing& resizing) {
  RETURN_IF_ERROR(RequireOutSize(dy, DType::kFloat32, sizes));
  RETURN_IF_ERROR(RequireInSize(dx, DType::kFloat32, sizes));
  const bool has_terms = dy.count() > 0 && dx.count() > 0;
  return Execute(has_terms ? op::kResizeGradient(resizing) : op::kZeros(),
                 {dy.As(Shape(OutShape(sizes)))}, {dx.As(Shape(InShape(sizes)))});
}

}  // namespace

Status ResizeBilinear(Input images, Output out, const Resampling& sizes, Flag align_corners,
                      Flag half_pixel_centers) {
  return Resize(images, out, sizes, {Interpolation::kBilinear, align_corners, half_pixel_centers});
}

Status ResizeNearestNeighbor(Input images, Output out, const Resampling& sizes, Flag align_corners,
                             Flag half_pixel_centers) {
  return Resize(images, out, sizes, {Interpolation::kNearest, align_corners, half_pixel_centers});
}

Status ResizeBilinearGrad(Input dy, Output dx, const Resampling& sizes, Flag align_corners,
                          Flag half_pixel_centers) {
  return ResizeGradient(dy, dx, sizes,
                        {Interpolation::kBilinear, align_corners, half_pixel_centers});
}

Status ResizeNearestNeighborGrad(Input dy, Output dx, const Resampling& sizes, Flag align_corners,
                                 Flag half_pixel_centers) {
  return ResizeGradient(dy, dx, sizes,
                        {Interpolation::kNearest, align_corners, half_pixel_centers});
}

Status CropAndResize(Input images, Input boxes, Input box_indices, Output out,
                     const Resampling& sizes, Size box_count, Interpolation method,
                     Real extrapolation_value) {
  RETURN_IF_ERROR(RequireNumericImages(images, sizes));
  REQUIRE_TENSOR(boxes, DType::kFloat32, box_count, 4);
  REQUIRE_TENSOR(box_indices, DType::kInt32, box_count);
  REQUIRE_TENSOR(out, DType::kFloat32, box_count, sizes.out_h, sizes.out_w, sizes.channels);
  if (out.count() == 0) return Status::kOk;
  return Execute(
      op::kCropAndResize({method, FillMode::kConstant, static_cast<float>(extrapolation_value)}),
      {images.As(Shape(InShape(sizes))), boxes.As({box_count, 4}), box_indices.As({box_count})},
      {out.As({box_count, sizes.out_h, sizes.out_w, sizes.channels})});
}

Status Transform(Input images, Input transforms, Output out, const Resampling& sizes,
                 Interpolation interpolation, FillMode fill_mode, Real fill_value) {
  RETURN_IF_ERROR(RequireInSize(images, DType::kFloat32, sizes));
  const Size batch = transforms.count() == 8 ? 1 : sizes.batch;
  REQUIRE_TENSOR(transforms, DType::kFloat32, batch, 8);
  RETURN_IF_ERROR(RequireOutSize(out, DType::kFloat32, sizes));
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kProject({interpolation, fill_mode, static_cast<float>(fill_value)}),
                 {images.As(Shape(InShape(sizes))), transforms.As({batch, 8})},
                 {out.As(Shape(OutShape(sizes)))});
}

Status RotateWithOffset(Input images, Input fill, Output out, const Resampling& sizes, Real sine,
                        Real cosine, Real center_x, Real center_y) {
  RETURN_IF_ERROR(RequireInSize(images, DType::kFloat32, sizes));
  REQUIRE_TENSOR(fill, DType::kFloat32, sizes.channels);
  RETURN_IF_ERROR(RequireOutSize(out, DType::kFloat32, sizes));
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kRotate({sine, cosine, center_x, center_y}),
                 {images.As(Shape(InShape(sizes))), fill.As({sizes.channels})},
                 {out.As(Shape(OutShape(sizes)))});
}

Status ResampleAxis(Input x, Output out, Size outer, Size length, Size inner, Size out_length,
                    const AxisResampling& resampling) {
  const auto& [shift, numerator, denominator, offset, filter, stretch, cubic_a, excludes_outside,
               extrapolates, extrapolation_value] = resampling;
  REQUIRE_TENSOR(x, DType::kFloat32, outer, length, inner);
  REQUIRE_TENSOR(out, DType::kFloat32, outer, out_length, inner);
  if (out.count() == 0) return Status::kOk;
  REQUIRE(length > 0, "length is 0, which leaves nothing to resample");
  REQUIRE(
      std::isfinite((out_length + std::abs(shift)) * std::abs(numerator) / std::abs(denominator) +
                    std::abs(offset)),
      "shift, numerator, denominator and offset must give finite positions");
  REQUIRE(stretch >= 1 && stretch <= 2.0 * length, "stretch must be from 1 to twice length {}",
          length);
  return Execute(
      op::kResampleAxis({shift, numerator, denominator, offset, stretch,
                         static_cast<float>(cubic_a), static_cast<float>(extrapolation_value),
                         filter, excludes_outside, extrapolates}),
      {x.As({outer, length, inner})}, {out.As({outer, out_length, inner})});
}

Status GridSample(Input images, Input grid, Output out, Size batch, Shape sizes, Size channels,
                  Size points, GridFilter filter, GridEdge edge, Flag align_corners) {
  const int32_t rank = sizes.rank();
  REQUIRE(rank >= 1 && rank <= 3, "sizes is {}, but must have one to three entries", sizes);
  REQUIRE_TENSOR(images, DType::kFloat32, batch, sizes, channels);
  REQUIRE_TENSOR(grid, DType::kFloat32, batch, points, rank);
  REQUIRE_TENSOR(out, DType::kFloat32, batch, points, channels);
  if (out.count() == 0) return Status::kOk;
  REQUIRE(images.count() > 0, "sizes is {}, which leaves no pixel to sample", sizes);
  Dimensions shape;
  RETURN_IF_ERROR(shape.Generate(rank + 2, [&](int32_t axis) {
    return axis == 0 ? batch : axis > rank ? channels : sizes[axis - 1];
  }));
  return Execute(op::kGridSample({filter, edge, align_corners}),
                 {images.As(shape.shape()), grid.As({batch, points, rank})},
                 {out.As({batch, points, channels})});
}

Status RoiAlign(Input images, Input boxes, Input box_indices, Output out, const Resampling& sizes,
                Size box_count, Size samples, Real scale, Flag half_pixel) {
  constexpr int32_t kMostSamples = 1024;
  RETURN_IF_ERROR(RequireInSize(images, DType::kFloat32, sizes));
  REQUIRE_TENSOR(boxes, DType::kFloat32, box_count, 4);
  REQUIRE_TENSOR(box_indices, DType::kInt32, box_count);
  REQUIRE_TENSOR(out, DType::kFloat32, box_count, sizes.out_h, sizes.out_w, sizes.channels);
  REQUIRE(samples <= kMostSamples, "samples is {}, but must be at most {}", samples, kMostSamples);
  if (out.count() == 0) return Status::kOk;
  REQUIRE(images.count() > 0, "images_id is empty, which leaves no pixel to sample");
  return Execute(
      op::kRoiAlign({samples, static_cast<float>(scale), half_pixel}),
      {images.As(Shape(InShape(sizes))), boxes.As({box_count, 4}), box_indices.As({box_count})},
      {out.As({box_count, sizes.out_h, sizes.out_w, sizes.channels})});
}

}  // namespace kernels::api
