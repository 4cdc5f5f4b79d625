// The sizes of a convolution, which its dense and its depthwise algorithms both work from.
#pragma once

#include <cstddef>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"
#include "cc/base/window.h"

namespace kernels::ops {

// The channels of the input and of the output are each cut into `groups`, and a group of outputs
// reads only its own group of inputs. The filter is [taps, in_channels / groups, out_channels].
// Any tensor may be empty. A count below is exact unless a tensor that it is a factor of is empty.
struct Convolution {
  DType dtype = DType::kFloat32;
  Layout layout = Layout::kNhwc;
  size_t batch;
  size_t in_channels;
  size_t out_channels;
  size_t groups = 1;
  Window window;

  size_t group_inputs() const { return in_channels / groups; }
  size_t group_outputs() const { return out_channels / groups; }

  // Of the whole batch.
  size_t in_pixels() const { return batch * window.in_pixels(); }
  size_t out_pixels() const { return batch * window.out_pixels(); }
  size_t taps() const { return window.taps(); }
  // How many inputs each output is made from.
  size_t patch_size() const { return taps() * group_inputs(); }

  bool input_empty() const { return batch == 0 || window.in_pixels() == 0 || in_channels == 0; }
  bool output_empty() const { return batch == 0 || window.out_pixels() == 0 || out_channels == 0; }
};

}  // namespace kernels::ops
