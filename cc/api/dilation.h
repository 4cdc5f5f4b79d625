// Grey-scale morphology. Images are [batch, height, width, depth], and the filter is
// [filter_h, filter_w, depth]; all tensors are float32, or all int32.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/base/window.h"

namespace kernels::api {

// The greatest sum of input and filter in each window, starting from the lowest value of `dtype`.
// NaN never wins.
Status Dilation2D(Input x, Input filter, Output out, DType dtype, Size batch, Size depth,
                  const Window2D& window);

}  // namespace kernels::api
