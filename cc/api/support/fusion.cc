#include "cc/api/support/fusion.h"

namespace kernels::api {

Status ReadFusion(OptionalInput bias, OptionalInput slopes, const FusionAttributes& attributes,
                  Shape out_shape, int32_t channel_axis, ops::Fusion& fusion) {
  fusion = {.out_shape = out_shape,
            .channel_axis = channel_axis,
            .activation = attributes.activation,
            .leakyrelu_alpha = static_cast<float>(attributes.leakyrelu_alpha)};
  const auto require_broadcast = [&](const char* name, Shape shape) {
    REQUIRE(shape.BroadcastsTo(out_shape), "{} is {}, which does not broadcast to the output's {}",
            name, shape, out_shape);
    return Status::kOk;
  };
  if (bias) {
    REQUIRE_TENSOR(bias, DType::kFloat32, attributes.bias_shape);
    RETURN_IF_ERROR(require_broadcast("bias_shape", attributes.bias_shape));
    fusion.bias = {bias.data(), attributes.bias_shape};
  }
  if (attributes.activation == Activation::kPrelu) {
    REQUIRE(slopes, "slopes_id is 0, but the activation is prelu");
    REQUIRE_TENSOR(slopes, DType::kFloat32, attributes.slopes_shape);
    RETURN_IF_ERROR(require_broadcast("slopes_shape", attributes.slopes_shape));
    fusion.slopes = {slopes.data(), attributes.slopes_shape};
  }
  return Status::kOk;
}

}  // namespace kernels::api
