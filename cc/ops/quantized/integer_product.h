// Matrix products and convolutions of bytes, with exact sums in int32:
//
//   Σ(x - zx)(w - zw)  =  Σxw - zx·Σw - zw·Σ(x - zx)
//
// The tiles make the first term. Σw is packed with the weights, and the last term is needed only
// where those have a zero point.
#pragma once

#include <cstddef>

#include "cc/base/dtype.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/operator.h"
#include "cc/ops/window/convolution_geometry.h"
#include "cc/runtime/weights.h"

namespace kernels::ops {

struct IntegerProduct {
  // Planar, with its channels last. Its dtype is that of x. A matrix is an image of one column.
  Convolution conv;
  // Whether each image has weights of its own. It then has one group.
  bool has_batched_weights;
  // Whether each column's weights are contiguous, or each row's.
  bool by_columns;
  // That of the weights.
  DType dtype;
  // Those of the weights: none, one, or one for each column.
  size_t zero_points;
};

// The inputs are x, the weights, the fusion's operands, and the zero points of x and of the
// weights, which may be null. The fusion starts from int32.
OperatorPtr PrepareIntegerProduct(const IntegerProduct& product, Weights weights,
                                  const Fusion& fusion);

}  // namespace kernels::ops
