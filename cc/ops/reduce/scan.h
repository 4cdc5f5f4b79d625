// Running sums and products.
#pragma once

#include "cc/base/dtype.h"
#include "cc/ops/operator.h"
#include "cc/ops/reduce/lines.h"

namespace kernels::ops {

struct Scan {
  Lines lines;
  bool multiplies;
  bool exclusive;
  bool reverse;
};

// Of float32 or int32, with at least one element. Terms are taken strictly in order.
OperatorPtr PrepareScan(const Scan& scan, DType dtype);

}  // namespace kernels::ops
