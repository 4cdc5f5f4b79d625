// Chooses the algorithm for a convolution.
#pragma once

#include "cc/base/dtype.h"
#include "cc/base/status.h"
#include "cc/ops/conv/geometry.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/gemm/weights.h"

namespace kernels::ops::conv {

// Channels are last and no tensor is empty. Leaves `epilogue.Finish` to the caller.
Status Forward(const Convolution& conv, DType dtype, const float* x, const Weights& filter,
               const Epilogue& epilogue, float* out);

}  // namespace kernels::ops::conv
