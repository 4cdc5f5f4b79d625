// Dilation by a filter that is constant in each channel. It separates into a maximum along the
// rows and one down the columns, which together take time in log(filter_w), not in the area.
#pragma once

#include "cc/ops/candidates.h"
#include "cc/ops/dilation/dilation.h"

namespace kernels::ops {

Cycles CostOfFlatDilation(const Dilation& dilation);

bool IsFlat(const Dilation& dilation, const void* filter);

OperatorPtr PrepareFlatDilation(const Dilation& dilation);

}  // namespace kernels::ops
