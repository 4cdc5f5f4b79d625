// Tensors made from a few numbers. Each writes all of `out`.
#pragma once

#include "cc/api/support/arguments.h"

namespace kernels::api {

// Every element is `value`, converted to the dtype of `out` as by Cast. But int8, uint8 and int64
// refuse a value that they cannot hold exactly.
Status Fill(Output out, Real value);

// Element i is `start + i * step`. Of float32; or of int32, with both rounded towards zero first.
Status Range_(Output out, Real start, Real step);

// Evenly spaced float32 values, of which the first is `start` and the last `stop`.
Status LinSpace(Output out, Real start, Real stop);

// Pseudo-random float32 values in [0, 1). They follow from `seed`, `stream` and the one int32 of
// `draw`, so a plan that has `draw` as an input gives new ones whenever that changes.
Status RandomUniform(Input draw, Output out, Int seed, Int stream);

}  // namespace kernels::api
