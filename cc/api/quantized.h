// Quantised tensors. A byte, int8 or uint8, stands for `(byte - zero_point) * scale`.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/base/window.h"

namespace kernels::api {

// `round(x / scale) + zero_point`, with halves going to the even neighbour, as the nearest int8 or
// uint8. NaN gives the least. `x` and `scale` are float32, and `zero_point` is int32. The last two
// have `parameter_shape`, which broadcasts to `shape`.
Status Quantize(Input x, Input scale, Input zero_point, Output out, Shape shape,
                Shape parameter_shape);

struct IntegerMatMulGeometry {
  Size batch;
  Size rows;
  Size depth;
  Size columns;
  Flag transpose_b;
};

// Multiplies bytes of [batch, rows, depth] by bytes of [batch, depth, columns], or of
// [batch, columns, depth] if transposed, each less its zero point. The int32 sums are exact on
// every processor, and wrap round. A zero point has its tensor's dtype, and is 0 if absent; `b` may
// have one for each column.
//
// With float32 `scales`, one or one for each column, `out` is float32 instead:
// `sum * scale + bias`, limited to the range. Without them there is no bias, and the range is
// unused.
Status IntegerMatMul(Input a, Input b, OptionalInput a_zero_point, OptionalInput b_zero_points,
                     OptionalInput scales, OptionalInput bias, Output out,
                     const IntegerMatMulGeometry& geometry, Real clip_min, Real clip_max);

// Channels are last.
struct IntegerConv2DGeometry {
  Size batch;
  Size in_channels;
  Size out_channels;
  Positive groups;
  Window2D window;

  Status Validate() const { return window.Validate(); }
};

// The same for a convolution, which pads with the zero point of `x`. The filter is
// [out_channels, filter_h, filter_w, in_channels / groups].
Status IntegerConv2D(Input x, Input filter, OptionalInput x_zero_point,
                     OptionalInput filter_zero_points, OptionalInput scales, OptionalInput bias,
                     Output out, const IntegerConv2DGeometry& geometry, Real clip_min,
                     Real clip_max);

struct BlockMatMulGeometry {
  Size rows;
  Size depth;
  Size columns;
  Positive block_size;
  Positive bits;
};

// Multiplies float32 of [rows, depth] by weights of 4 or 8 `bits`, in float32. `b` has each column
// in turn, in blocks of `block_size` weights, of which the last is padded. A block is a multiple of
// four bytes, and of two weights in a byte the first has the low bits. They are signed if `b` is
// int8. Each block has a float32 scale, and may have a zero point: a whole byte, of the dtype of
// `b`. Without one, 0 is in the middle of the range.
Status BlockMatMul(Input a, Input b, Input scales, OptionalInput zero_points, Output out,
                   const BlockMatMulGeometry& geometry);

}  // namespace kernels::api
