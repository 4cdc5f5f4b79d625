#include "cc/api/support/fusion.h"

#include <array>

#include "cc/ops/elementwise/known_kernels.h"

namespace kernels::api {
namespace {

Status RequireBroadcast(const char* name, Shape shape, Shape out_shape) {
  REQUIRE(shape.BroadcastsTo(out_shape), "{} is {}, which does not broadcast to the output's {}",
          name, shape, out_shape);
  return Status::kOk;
}

}  // namespace

Status ReadFusion(OptionalInput bias, OptionalInput slopes, const FusionAttributes& attributes,
                  Shape out_shape, ops::Fusion& fusion) {
  const auto& [bias_shape, slopes_shape, activation, leakyrelu_alpha] = attributes;
  const bool has_slopes = activation == Activation::kPrelu;
  if (bias) {
    REQUIRE_TENSOR(bias, DType::kFloat32, bias_shape);
    RETURN_IF_ERROR(RequireBroadcast("bias_shape", bias_shape, out_shape));
  }
  if (has_slopes) {
    REQUIRE(slopes, "slopes_id is 0, but the activation is prelu");
    REQUIRE_TENSOR(slopes, DType::kFloat32, slopes_shape);
    RETURN_IF_ERROR(RequireBroadcast("slopes_shape", slopes_shape, out_shape));
  }

  fusion = ops::Fusion(out_shape.count());
  if (!bias && activation == Activation::kLinear) return Status::kOk;
  const auto product = fusion.AddDenseOperand(DType::kFloat32);
  const auto offset = bias ? fusion.AddOperand(DType::kFloat32, bias_shape, out_shape)
                           : fusion.AddOperand(ops::Immediate::Of(0.0F));
  const auto slope =
      has_slopes ? fusion.AddOperand(DType::kFloat32, slopes_shape, out_shape)
                 : fusion.AddOperand(ops::Immediate::Of(static_cast<float>(leakyrelu_alpha)));
  if (bias) fusion.Apply(ops::known::kAdd, {product, offset});

  using namespace ops::known;  // NOLINT(google-build-using-namespace)
  // In the order of Activation.
  static constexpr std::array<const ops::RowKernel*, 7> kActivations = {
      nullptr, &kRelu, &kRelu6, &kPrelu, &kPrelu, &kSigmoid, &kElu};
  if (const ops::RowKernel* kernel = kActivations[static_cast<size_t>(activation)]) {
    fusion.Apply(*kernel, {fusion.result(), slope});
  }
  return Status::kOk;
}

}  // namespace kernels::api
