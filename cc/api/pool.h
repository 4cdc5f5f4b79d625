// Pooling. Images are [batch, height, width, channels], and volumes are
// [batch, depth, height, width, channels]. Padding takes no part in a maximum or a mean.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/base/window.h"

namespace kernels::api {

// The greatest value in each window, in float32 or int32. NaN never wins. A window of padding
// alone gives -Infinity, or 0 in int32.
Status MaxPool(Input x, Output out, Size batch, Size channels, const Window2D& window);

// MaxPool over a volume.
Status MaxPool3D(Input x, Output out, Size batch, Size channels, const Window3D& window);

// MaxPool, and in int32 `indices` the flat index of the first maximum of each window: within its
// image, or within all of `x` with `include_batch_in_index`. It is -1 where no tap wins.
Status MaxPoolWithArgmax(Input x, Output out, Output indices, Size batch, Size channels,
                         const Window2D& window, Flag include_batch_in_index);

// The mean of each window, in float32. A window of padding alone gives NaN.
Status AvgPool(Input x, Output out, Size batch, Size channels, const Window2D& window);

// AvgPool over a volume. A window of padding alone gives 0.
Status AvgPool3D(Input x, Output out, Size batch, Size channels, const Window3D& window);

// Adds each `dy` to the first maximum of its window, in float32.
Status MaxPoolGrad(Input x, Input dy, Output dx, Size batch, Size channels, const Window2D& window);

// Adds each `dy` to the last maximum of its window, in float32.
Status MaxPool3DGrad(Input x, Input dy, Output dx, Size batch, Size channels,
                     const Window3D& window);

// Shares each `dy` evenly among the taps of its window that are inside the image, in float32.
Status AvgPoolGrad(Input dy, Output dx, Size batch, Size channels, const Window2D& window);

// AvgPoolGrad over a volume.
Status AvgPool3DGrad(Input dy, Output dx, Size batch, Size channels, const Window3D& window);

}  // namespace kernels::api
