#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cc/base/shape.h"
#include "cc/base/window.h"

namespace kernels::api {

// The shapes of the images before and after a window. They have an axis of planes unless it is
// planar.
class ImageShapes {
 public:
  ImageShapes(const Window& window, int32_t batch, int32_t in_channels, int32_t out_channels,
              Layout layout = Layout::kNhwc);

  Shape in() const { return Shape(Ints(in_.data(), rank_)); }
  Shape out() const { return Shape(Ints(out_.data(), rank_)); }

 private:
  void AddAxis(int32_t in, int32_t out);

  std::array<int32_t, 5> in_;
  std::array<int32_t, 5> out_;
  size_t rank_ = 0;
};

}  // namespace kernels::api
