// Winograd's minimal filtering, for 3×3 and 5×5 filters at stride 1. A 6×6 tile of the input gives
// 4×4 or 2×2 outputs for 36 products a pair of channels, in place of 144 or 100.
#pragma once

#include "cc/base/status.h"
#include "cc/ops/conv/geometry.h"
#include "cc/ops/epilogue.h"
#include "cc/ops/gemm/weights.h"

namespace kernels::ops::conv {

// Whether it applies, and costs less than multiplying patches. Only the shapes count.
bool WinogradPays(const Convolution& conv);

Status Winograd(const Convolution& conv, const float* x, const Weights& filter,
                const Epilogue& epilogue, float* out);

}  // namespace kernels::ops::conv
