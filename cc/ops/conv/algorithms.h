// The algorithms among which a convolution chooses. Channels are last, and no tensor is empty.
#pragma once

#include "cc/ops/candidates.h"
#include "cc/ops/conv/convolution.h"
#include "cc/ops/gemm/packing.h"

namespace kernels::ops::conv {

// A convolution, and how it reads its filter.
struct Forward : Convolution {
  // Set where it computes the input gradient of another convolution, whose filter it is given. It
  // then takes the taps in reverse, and exchanges the input and output channels.
  bool reversed = false;

  // The first group's filter, as a matrix of [taps * group_inputs, group_outputs].
  gemm::MatrixView FilterMatrix() const {
    if (!reversed) return {out_channels, 1};
    const size_t tap_size = group_outputs() * in_channels;
    return {1, in_channels, (taps() - 1) * tap_size, group_inputs(),
            -static_cast<ptrdiff_t>(tap_size)};
  }

  // How far each group's matrix lies beyond the one before it.
  size_t group_stride() const { return reversed ? group_inputs() : group_outputs(); }
};

// A GEMM whose rows are the windows. It serves any geometry.
Cycles CostOfIndirect(const Forward& conv);
OperatorPtr PrepareIndirect(const Forward& conv, Weights filter, const Fusion& fusion);

// These two look at the filter and at the cache, and may prepare the indirect GEMM instead.

Cycles CostOfWinogradSquares(const Forward& conv);
OperatorPtr PrepareWinogradSquares(const Forward& conv, Weights filter, const Fusion& fusion);

Cycles CostOfWinogradLines(const Forward& conv);
OperatorPtr PrepareWinogradLines(const Forward& conv, Weights filter, const Fusion& fusion);

// The input gradient, a line at a time. It serves any geometry.
Cycles CostOfTransposed(const Convolution& conv);
OperatorPtr PrepareTransposed(const Convolution& conv, Weights filter, const Fusion& fusion);

Cycles CostOfCol2im(const Convolution& conv);
OperatorPtr PrepareCol2im(const Convolution& conv, Weights filter, const Fusion& fusion);

// The filter's gradient as a GEMM. It serves any geometry.
Cycles CostOfFilterGradient(const Convolution& conv);
OperatorPtr PrepareFilterGradient(const Convolution& conv);

Cycles CostOfDirectFilterGradient(const Convolution& conv);
OperatorPtr PrepareDirectFilterGradient(const Convolution& conv);

}  // namespace kernels::ops::conv
