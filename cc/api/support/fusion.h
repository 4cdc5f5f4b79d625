// The arguments that all fused kernels share.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/base/activation.h"

namespace kernels::api {

// The shapes are those of the inputs `bias` and `slopes`, and broadcast to the output's.
struct FusionAttributes {
  Shape bias_shape;
  Shape slopes_shape;
  Activation activation;
  Real leakyrelu_alpha;
};

// Only PReLU reads slopes.
class Fusion {
 public:
  OptionalInput bias{nullptr, "bias"};
  OptionalInput slopes{nullptr, "slopes"};
  FusionAttributes attributes{};
};

// The dtype that a GEMM's `weights` must have, where its other operands have `dtype`.
inline DType DTypeFor(const TensorArgument& weights, DType dtype) {
  return dtype == DType::kFloat32 && weights.dtype() == DType::kFloat16 ? DType::kFloat16 : dtype;
}

// Checks the fusion, and executes the product of `x` and `weights` that goes on to compute it.
Status ExecuteProduct(const graph::Step& product, const graph::Operand& x,
                      const graph::Operand& weights, const Fusion& fusion,
                      const graph::Operand& out);

}  // namespace kernels::api
