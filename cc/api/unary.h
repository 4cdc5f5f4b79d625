// Functions of each element. `out` has as many elements as `x` and, unless stated, its dtype.
// Errors are in units in the last place (ulp); NaN, infinities and signed zeros are exact.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

using Unary = Status(Input x, Output out);

// Of float32, or of int32, which wraps.
Unary Abs, Neg, Square, Relu, Relu6;

// Of float32, exactly rounded. Round takes halves to the even neighbour, and the Sign of NaN is 0.
Unary Ceil, Floor, Round, Sign, Reciprocal, Sqrt;

// Of float32, within 2 ulp.
Unary Rsqrt, Exp, Expm1, Log, Log1p, Elu;

// Of float32, within 3 ulp. Sigmoid and Softplus may give 0 for results below 2^-126.
Unary Sigmoid, Softplus, Selu, Tanh, Sin, Cos, Atan;

// Of float32, within 5 ulp.
Unary Erf, Tan, Asin, Acos, Sinh, Cosh, Asinh, Acosh, Atanh;

// From float32 to bool.
Unary IsFinite, IsInf, IsNan;

// Of bool.
Unary LogicalNot;

// From complex64 to float32.
Unary Real_, Imag, ComplexAbs;

// Converts from any dtype to that of `out`, exactly wherever that can hold the value. Otherwise a
// float is the nearest, of two the even one, and an infinity beyond the range. An integer of n bits
// is rounded towards zero and wraps modulo 2^n, as in a typed array, with 0 for NaN and infinities:
// so an int64 keeps only its low bits. Whatever is not zero is true. A complex number stands for
// its real part.
Unary Cast;

// `alpha * x` where the float32 `x` is negative, else `x`.
Status LeakyRelu(Input x, Output out, Real alpha);

// 1 where the float32 `x` is positive, NaN where it is NaN, else `alpha`.
Status Step(Input x, Output out, Real alpha);

// Limits float32 or int32 to a range; NaN stays. For int32 the limits are rounded towards zero.
Status ClipByValue(Input x, Output out, Real clip_min, Real clip_max);

// Copies float32 `x`, but refuses a value that is not from `low` to `high`. It stays in a plan even
// if nothing reads `out`, and so can end a run whose integers would overflow.
Status CheckRange(Input x, Output out, Real low, Real high);

}  // namespace kernels::api
