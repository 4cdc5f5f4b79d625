// Reductions and scans. int32 arithmetic is exact and wraps.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

using Reduction = Status(Input x, Output out, Shape x_shape, Shape out_shape);

// Of float32 or int32, over the axes where `out_shape` has a 1 in place of the length in `x_shape`.
// Floats are combined pairwise in blocks, so long sums stay accurate.
Reduction Sum, Prod;

// As Sum, of float32, divided by the number of terms. The mean of nothing is NaN.
Reduction Mean;

// As Sum, also of bool. NaN wins, and -0 is below +0. With no terms the result is the opposite
// extreme of the dtype.
Reduction Max, Min;

// As Sum, of bool.
Reduction All, Any;

using Search = Status(Input x, Output out, Size outer, Size length, Size inner);

// For float32 or int32 of shape [outer, length, inner], the int32 index along `length` of the first
// extreme. NaN wins only at index 0. The index is 0 where `length` is.
Search ArgMax, ArgMin;

using Cumulation = Status(Input x, Output out, Size outer, Size length, Size inner, Flag exclusive,
                          Flag reverse);

// Running results along `length`, for float32 or int32 of shape [outer, length, inner]. `exclusive`
// leaves each element out of its own result, and `reverse` starts from the end.
Cumulation Cumsum, Cumprod;

}  // namespace kernels::api
