// Erosion is the dilation of the image's negative by the reflected filter, made negative again.
#pragma once

#include "cc/ops/dilation/dilation.h"

namespace kernels::ops {

// `dilation` has been prepared for `geometry`.
OperatorPtr PrepareErosionBy(OperatorPtr dilation, const Dilation& geometry);

}  // namespace kernels::ops
