// Grey-scale morphology. Images are [batch, height, width, depth], and the filter is
// [filter_h, filter_w, depth]. All tensors have `dtype`, which is float32 or int32, or but
// for the gradients uint8. Sums of int32 wrap, and those of uint8 saturate.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/base/morphology.h"
#include "cc/base/window.h"

namespace kernels::api {

// The greatest sum of input and filter in each window, starting from the lowest value of `dtype`.
// NaN never wins.
Status Dilation2D(Input x, Input filter, Output out, DType dtype, Size batch, Size depth,
                  const Window2D& window);

// The least difference of input and filter in each window, starting from the highest value of
// `dtype`. As in TensorFlow, the filter is turned by 180 degrees, so that, for odd sizes,
// Dilation2D of the result is an opening. NaN never wins.
Status Erosion2D(Input x, Input filter, Output out, DType dtype, Size batch, Size depth,
                 const Window2D& window);

struct MorphologyGeometry {
  Size height;
  Size width;
  Size channels;
  Positive element_h;
  Positive element_w;
  Size first_row;
  Size rows;
};

// Applies an operation to one image of [height, width, channels], and gives `rows` rows of the
// result from `first_row` on. The element is the cells of [element_h, element_w] that are not 0.
// The bytes are in tensors of uint8, or of bool, which is TensorFlow.js's only dtype of that size.
// [morphology.md](morphology.md) has the definitions.
Status Morphology(Input x, Input element, Output out, MorphologyOperation operation,
                  const MorphologyGeometry& geometry);

using DilationGradient = Status(Input x, Input filter, Input dy, Output grad, DType dtype,
                                Size batch, Size depth, const Window2D& window);

// Sends each `dy` to the tap that won its window, the first in row-major order in a tie. Where none
// won, it goes to tap (0, 0) and to the window's corner, clamped into the image.
DilationGradient Dilation2DBackpropInput, Dilation2DBackpropFilter;

}  // namespace kernels::api
