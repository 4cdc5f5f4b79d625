#include "cc/api/support/images.h"

namespace kernels::api {

ImageShapes::ImageShapes(const Window& window, int32_t batch, int32_t in_channels,
                         int32_t out_channels, Layout layout) {
  AddAxis(batch, batch);
  if (layout == Layout::kNchw) AddAxis(in_channels, out_channels);
  if (!window.is_planar()) AddAxis(window.planes.in, window.planes.out);
  AddAxis(window.rows.in, window.rows.out);
  AddAxis(window.columns.in, window.columns.out);
  if (layout == Layout::kNhwc) AddAxis(in_channels, out_channels);
}

void ImageShapes::AddAxis(int32_t in, int32_t out) {
  in_[rank_] = in;
  out_[rank_++] = out;
}

}  // namespace kernels::api
