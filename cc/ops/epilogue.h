// The bias and activation of fused convolutions and matrix products.
//
// A micro-kernel starts its sums from bias() and clamps them to [low(), high()] before the store.
// Its caller passes each finished tile to Activate while that is in cache, and the whole output to
// Finish. Those two do whatever is left, which is most often nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "cc/base/activation.h"
#include "cc/base/shape.h"
#include "cc/base/status.h"
#include "cc/runtime/memory.h"

namespace kernels::ops {

// The default is no bias and no activation.
struct Fusion {
  // Broadcasts to `out_shape`. Absent when `data` is null.
  struct Operand {
    const float* data = nullptr;
    Shape shape;
  };

  Shape out_shape;
  // Counted from the innermost axis of `out_shape`: 0 for NHWC and for matrices, 2 for NCHW.
  int32_t channel_axis = 0;
  Operand bias;
  Operand slopes;
  Activation activation = Activation::kLinear;
  float leakyrelu_alpha = 0;
};

class Epilogue {
 public:
  // bias() has this many zeros after the last channel, for tiles that hang over the edge.
  static constexpr int32_t kBiasPadding = 16;

  Status Prepare(const Fusion& fusion, int32_t channels);

  // One value for each channel.
  const float* bias() const { return per_channel_.data(); }
  float low() const { return low_; }
  float high() const { return high_; }

  // The tile is `pixels` runs of `channels` values, `pixel_stride` apart.
  void Activate(float* tile, size_t pixels, size_t pixel_stride, int32_t first_channel,
                int32_t channels) const {
    if (activates_tiles_) ActivateTile(tile, pixels, pixel_stride, first_channel, channels);
  }

  // Applies a bias or slopes that vary along more than the channels. `out` has `out_shape`.
  void Finish(float* out) const;

 private:
  void ActivateTile(float* tile, size_t pixels, size_t pixel_stride, int32_t first_channel,
                    int32_t channels) const;

  // What Finish has to do.
  Fusion deferred_;
  Activation activation_ = Activation::kLinear;
  float leakyrelu_alpha_ = 0;
  bool activates_tiles_ = false;
  float low_ = -std::numeric_limits<float>::infinity();
  float high_ = std::numeric_limits<float>::infinity();
  // The bias, its padding, then the slopes.
  Buffer<float> per_channel_;
  const float* slopes_ = nullptr;
};

}  // namespace kernels::ops
