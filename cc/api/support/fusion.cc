#include "cc/api/support/fusion.h"

#include <array>

#include "cc/api/support/execute.h"
#include "cc/graph/formula.h"
#include "cc/ops/elementwise/known_kernels.h"

namespace kernels::api {
namespace {

Status RequireBroadcast(const char* name, Shape shape, Shape out_shape) {
  REQUIRE(shape.BroadcastsTo(out_shape), "{} is {}, which does not broadcast to the output's {}",
          name, shape, out_shape);
  return Status::kOk;
}

}  // namespace

Status ExecuteProduct(const graph::Step& product, const graph::Operand& x,
                      const graph::Operand& weights, const Fusion& fusion,
                      const graph::Operand& out) {
  const auto& [bias, slopes, attributes] = fusion;
  const auto& [bias_shape, slopes_shape, activation, leakyrelu_alpha] = attributes;
  const bool has_slopes = activation == Activation::kPrelu;
  if (bias) {
    REQUIRE_TENSOR(bias, DType::kFloat32, bias_shape);
    RETURN_IF_ERROR(RequireBroadcast("bias_shape", bias_shape, out.shape));
  }
  if (has_slopes) {
    REQUIRE(slopes, "slopes_id is 0, but the activation is prelu");
    REQUIRE_TENSOR(slopes, DType::kFloat32, slopes_shape);
    RETURN_IF_ERROR(RequireBroadcast("slopes_shape", slopes_shape, out.shape));
  }

  graph::FormulaBuilder formula(x, weights);
  if (bias) {
    formula.Apply(ops::known::kAdd,
                  {formula.result(), formula.Read(bias.As(bias_shape), out.shape)});
  }
  graph::FormulaBuilder::Value slope = 0;
  if (has_slopes) slope = formula.Read(slopes.As(slopes_shape), out.shape);
  if (activation == Activation::kLeakyRelu) {
    slope = formula.Read(graph::Operand::Number(static_cast<float>(leakyrelu_alpha)), out.shape);
  }
  using namespace ops::known;  // NOLINT(google-build-using-namespace)
  // In the order of Activation.
  static constexpr std::array<const ops::RowKernel*, 7> kActivations = {
      nullptr, &kRelu, &kRelu6, &kPrelu, &kPrelu, &kSigmoid, &kElu};
  if (const ops::RowKernel* kernel = kActivations[static_cast<size_t>(activation)]) {
    formula.Apply(*kernel, {formula.result(), slope});
  }
  return Execute(formula.Finish(product, {&out, 1}));
}

}  // namespace kernels::api
