// Functions of corresponding elements. The inputs have one dtype, and their shapes broadcast to
// `out_shape`. Unless stated, `out` has their dtype. int32 arithmetic is exact and wraps.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

using Binary = Status(Input a, Input b, Output out, Shape a_shape, Shape b_shape, Shape out_shape);

// Of float32, int32 or complex64.
Binary Add, Sub, Multiply;

// Of float32 or int32. NaN wins in Maximum and Minimum, and -0 is below +0.
Binary SquaredDifference, Maximum, Minimum;

// Of float32. Atan2 is within 3 units in the last place.
Binary RealDiv, Atan2;

// The floor of the quotient, of float32 or int32. `out` may be int32 for float32 too. Where it is
// int32, division by zero gives 0.
Binary FloorDiv;

// Of float32 or int32, with the sign of `b`. An int32 remainder by zero is 0.
Binary Mod;

// Of float32, as in C and within 0.51 units in the last place; or of int32, rounding towards zero.
Binary Pow;

// From float32, int32 or bool to bool.
Binary Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual;

// Of bool.
Binary LogicalAnd, LogicalOr, LogicalXor;

// Of int32.
Binary BitwiseAnd;

// Of float32: `a * b` where `a` is negative, else `a`.
Binary Prelu;

// Of float32: the gradient of Elu, from the gradient `a` of its result `b`.
Binary EluGrad;

// From float32 real parts `a` and imaginary parts `b` to complex64.
Binary Complex_;

// `t` where the bool `condition` is true, else `e`. Of float32, int32 or bool.
Status Select(Input condition, Input t, Input e, Output out, Shape condition_shape, Shape t_shape,
              Shape e_shape, Shape out_shape);

// The sum of one or more float32 or int32 tensors of the size of `out`.
Status AddN(Inputs inputs, Output out);

}  // namespace kernels::api
