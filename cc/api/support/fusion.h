// The arguments that all fused kernels share.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/base/activation.h"
#include "cc/ops/epilogue.h"

namespace kernels::api {

// The shapes are those of the inputs `bias` and `slopes`, and broadcast to the output's.
struct FusionAttributes {
  Shape bias_shape;
  Shape slopes_shape;
  Activation activation;
  Real leakyrelu_alpha;
};

// Checks the arguments, and fills `fusion`. Its operator takes the inputs x, the weights, `bias`
// and `slopes`. Only PReLU reads slopes.
Status ReadFusion(OptionalInput bias, OptionalInput slopes, const FusionAttributes& attributes,
                  Shape out_shape, ops::Fusion& fusion);

}  // namespace kernels::api
