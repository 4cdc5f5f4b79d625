#include "cc/graph/catalogue/catalogue.h"
#include "cc/ops/image/crop.h"
#include "cc/ops/image/resize.h"
#include "cc/ops/image/warp.h"
#include "cc/ops/indexing/coordinates.h"
#include "cc/ops/pixels/pixels.h"

namespace kernels::graph::op {
namespace {

Resampling SizesOf(const Operand& before, const Operand& after) {
  const Shape in = before.shape;
  return {in[0], in[3], in[1], in[2], after.shape[1], after.shape[2]};
}

ops::Resizing ResizingOf(const Step& step, const Operand& before, const Operand& after) {
  const auto [method, align_corners, half_pixel_centers] = kResize.Of(step);
  return {SizesOf(before, after), method, align_corners != 0, half_pixel_centers != 0};
}

ops::WideImage WideImageOf(const Operand& image) {
  return {image.dtype, image.shape[0], image.shape[1]};
}

ops::OperatorPtr PrepareResampleAxis(const Step& step, const Weights& /*none*/) {
  const auto extent = [&](size_t axis) -> size_t { return step.input().shape[axis]; };
  return ops::PrepareResampleAxis({extent(0), extent(1), extent(2)}, step.output().shape[1],
                                  kResampleAxis.Of(step));
}

ops::OperatorPtr PrepareGridSample(const Step& step, const Weights& /*none*/) {
  return ops::PrepareGridSample(step.input().shape, step.output().shape[1], kGridSample.Of(step));
}

ops::OperatorPtr PrepareRoiAlign(const Step& step, const Weights& /*none*/) {
  return ops::PrepareRoiAlign(SizesOf(step.input(), step.output()), step.output().shape[0],
                              kRoiAlign.Of(step));
}

Status CheckImageIndices(const Step& step, const int32_t* indices) {
  const int32_t batch = step.input().shape[0];
  const int32_t bad = ops::FindOutOfRange({indices, step.input(2).count()}, batch);
  REQUIRE(bad < 0, "box_indices_id has {}, but the batch has {} images", indices[bad], batch);
  return Status::kOk;
}

}  // namespace

constexpr OpWith<Resizing> kResize{
    {"Resize", [](const Step& step, auto&) {
       return ops::PrepareResize(ResizingOf(step, step.input(), step.output()), step.input().dtype);
     }}};

constexpr OpWith<Resizing> kResizeGradient{{"ResizeGradient", [](const Step& step, auto&) {
                                              return ops::PrepareResizeGradient(
                                                  ResizingOf(step, step.output(), step.input()));
                                            }}};

constexpr OpWith<Sampling> kCropAndResize{
    {"CropAndResize", [](const Step& step, auto&) {
       const Sampling sampling = kCropAndResize.Of(step);
       return ops::PrepareCropAndResize({SizesOf(step.input(), step.output()), sampling.method,
                                         sampling.fill_value, step.output().shape[0]},
                                        step.input().dtype);
     }}};

constexpr OpWith<Sampling> kProject{
    {"Project", [](const Step& step, auto&) {
       const auto [method, fill_mode, fill_value] = kProject.Of(step);
       return ops::PrepareProjection({SizesOf(step.input(), step.output()), method, fill_mode,
                                      fill_value, step.input(1).shape[0] == 1});
     }}};

constexpr OpWith<Rotation> kRotate{
    {"Rotate", [](const Step& step, auto&) {
       const auto [sine, cosine, center_x, center_y] = kRotate.Of(step);
       return ops::PrepareRotation(
           {SizesOf(step.input(), step.output()), sine, cosine, center_x, center_y});
     }}};

constexpr OpWith<ops::AxisSampling> kResampleAxis{{"ResampleAxis", PrepareResampleAxis}};

constexpr OpWith<ops::GridSampling> kGridSample{{"GridSample", PrepareGridSample}};

constexpr OpWith<ops::RoiSampling> kRoiAlign{{"RoiAlign", PrepareRoiAlign, CheckImageIndices, 2}};

constexpr Op kFromPixels{"FromPixels", [](const Step& step, auto&) {
                           return ops::PrepareFromPixels(WideImageOf(step.output()),
                                                         step.input().shape[1]);
                         }};

constexpr OpWith<ToPixels> kToPixels{{"ToPixels", [](const Step& step, auto&) {
                                        const auto [normalized, alpha] = kToPixels.Of(step);
                                        return ops::PrepareToPixels(WideImageOf(step.input()),
                                                                    normalized, alpha);
                                      }}};

}  // namespace kernels::graph::op
