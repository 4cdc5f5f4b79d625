#include "cc/api/image.h"

#include "cc/api/support/execute.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/image/crop.h"
#include "cc/ops/image/resize.h"
#include "cc/ops/image/warp.h"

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

Status Resize(Input images, Output out, const ops::Resizing& resizing) {
  const Resampling& sizes = resizing.sizes;
  const bool copies = resizing.method == Interpolation::kNearest;
  RETURN_IF_ERROR(RequireNumericImages(images, sizes));
  RETURN_IF_ERROR(RequireOutSize(out, copies ? images.dtype() : DType::kFloat32, sizes));
  REQUIRE(images.count() > 0 || out.count() == 0,
          "in_h is {} and in_w is {}, which leaves no pixel to resize", sizes.in_h, sizes.in_w);
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareResize(resizing, images.dtype()), {images}, {out});
}

Status ResizeGradient(Input dy, Output dx, const ops::Resizing& resizing) {
  RETURN_IF_ERROR(RequireOutSize(dy, DType::kFloat32, resizing.sizes));
  RETURN_IF_ERROR(RequireInSize(dx, DType::kFloat32, resizing.sizes));
  const bool has_terms = dy.count() > 0 && dx.count() > 0;
  return Execute(has_terms ? ops::PrepareResizeGradient(resizing)
                           : ops::PrepareZeros(DType::kFloat32, dx.count()),
                 {dy}, {dx});
}

}  // namespace

Status ResizeBilinear(Input images, Output out, const Resampling& sizes, Flag align_corners,
                      Flag half_pixel_centers) {
  return Resize(images, out, {sizes, Interpolation::kBilinear, align_corners, half_pixel_centers});
}

Status ResizeNearestNeighbor(Input images, Output out, const Resampling& sizes, Flag align_corners,
                             Flag half_pixel_centers) {
  return Resize(images, out, {sizes, Interpolation::kNearest, align_corners, half_pixel_centers});
}

Status ResizeBilinearGrad(Input dy, Output dx, const Resampling& sizes, Flag align_corners,
                          Flag half_pixel_centers) {
  return ResizeGradient(dy, dx,
                        {sizes, Interpolation::kBilinear, align_corners, half_pixel_centers});
}

Status ResizeNearestNeighborGrad(Input dy, Output dx, const Resampling& sizes, Flag align_corners,
                                 Flag half_pixel_centers) {
  return ResizeGradient(dy, dx,
                        {sizes, Interpolation::kNearest, align_corners, half_pixel_centers});
}

Status CropAndResize(Input images, Input boxes, Input box_indices, Output out,
                     const Resampling& sizes, Size box_count, Interpolation method,
                     Real extrapolation_value) {
  RETURN_IF_ERROR(RequireNumericImages(images, sizes));
  REQUIRE_TENSOR(boxes, DType::kFloat32, box_count, 4);
  REQUIRE_TENSOR(box_indices, DType::kInt32, box_count);
  REQUIRE_TENSOR(out, DType::kFloat32, box_count, sizes.out_h, sizes.out_w, sizes.channels);
  if (out.count() == 0) return Status::kOk;
  const ops::Crops crops{sizes, method, static_cast<float>(extrapolation_value), box_count};
  return Execute(ops::PrepareCropAndResize(crops, images.dtype()), {images, boxes, box_indices},
                 {out});
}

Status Transform(Input images, Input transforms, Output out, const Resampling& sizes,
                 Interpolation interpolation, FillMode fill_mode, Real fill_value) {
  RETURN_IF_ERROR(RequireInSize(images, DType::kFloat32, sizes));
  const bool shared = transforms.count() == 8;
  const Size batch = shared ? 1 : sizes.batch;
  REQUIRE_TENSOR(transforms, DType::kFloat32, batch, 8);
  RETURN_IF_ERROR(RequireOutSize(out, DType::kFloat32, sizes));
  ops::Project(
      {sizes, interpolation, fill_mode, static_cast<float>(fill_value), transforms.data(), shared},
      images.data(), out.data());
  return Status::kOk;
}

Status RotateWithOffset(Input images, Input fill, Output out, const Resampling& sizes, Real sine,
                        Real cosine, Real center_x, Real center_y) {
  RETURN_IF_ERROR(RequireInSize(images, DType::kFloat32, sizes));
  REQUIRE_TENSOR(fill, DType::kFloat32, sizes.channels);
  RETURN_IF_ERROR(RequireOutSize(out, DType::kFloat32, sizes));
  ops::Rotate({sizes, sine, cosine, center_x, center_y, fill.data()}, images.data(), out.data());
  return Status::kOk;
}

}  // namespace kernels::api
