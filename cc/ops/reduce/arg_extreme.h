#pragma once

#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/ops/extreme.h"
#include "cc/ops/operator.h"
#include "cc/ops/reduce/lines.h"

namespace kernels::ops {

// Where in each line of float32 or int32 the extreme first occurs. The lines are not empty.
OperatorPtr PrepareArgExtreme(Extreme extreme, DType dtype, Lines lines);

}  // namespace kernels::ops
