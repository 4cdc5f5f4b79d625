// Normalisation. All tensors are float32.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

// The exponentials of each row of a [rows, length], divided by their sum.
Status Softmax(Input logits, Output out, Size rows, Size length);

// `(x - mean) * scale / sqrt(variance + epsilon) + offset`. Each shape broadcasts to `x_shape`;
// that of an absent input is ignored.
Status FusedBatchNorm(Input x, Input mean, Input variance, OptionalInput offset,
                      OptionalInput scale, Output out, Shape x_shape, Shape mean_shape,
                      Shape variance_shape, Shape offset_shape, Shape scale_shape, Real epsilon);

// Divides each element of a [pixels, depth] by `(bias + alpha * s) ^ beta`, where s is the sum of
// squares of the channels within `radius` of it.
Status LRN(Input x, Output out, Size pixels, Size depth, Size radius, Real bias, Real alpha,
           Real beta);

// The gradient of LRN, from its input `x`, its result `y` and the gradient `dy` of that.
Status LRNGrad(Input x, Input y, Input dy, Output dx, Size pixels, Size depth, Size radius,
               Real bias, Real alpha, Real beta);

}  // namespace kernels::api
