#include <bit>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/ops/normalize/attention.h"
#include "cc/ops/normalize/layer_norm.h"

namespace kernels::graph::op {
namespace {

ops::OperatorPtr PrepareLayerNorm(const Step& step, const Weights& /*none*/) {
  const Shape shape = step.input().shape;
  ops::LayerNorm norm{static_cast<size_t>(shape[0]), static_cast<size_t>(shape[1])};
  for (size_t i = 0; i < norm.parameters.size(); ++i) {
    const Operand& operand = step.input(1 + i);
    norm.parameters[i] = {operand.count() > 1, std::bit_cast<float>(operand.number.value_or(0))};
  }
  return ops::PrepareLayerNorm(norm);
}

ops::OperatorPtr PrepareAttention(const Step& step, const Weights& /*none*/) {
  const Operands factors = step.inputs.last(3);
  const Operand scores{.shape = Shape(step.list)};
  const Step map{.op = &kMap,
                 .formula = step.formula,
                 .inputs = step.inputs.first(step.inputs.size() - factors.size()),
                 .outputs = {&scores, 1}};
  const AttentionForm form = kAttention.Of(step);
  return ops::PrepareAttention({.queries = factors[0].shape,
                                .keys = factors[1].shape,
                                .values = factors[2].shape,
                                .scores = scores.shape,
                                .out = step.output().shape,
                                .transpose_keys = form.transposed_keys,
                                .transpose_values = form.transposed_values,
                                .zeroes_nan_weights = form.zeroes_nan_weights},
                               ExpressionOf(map));
}

}  // namespace

constexpr Op kLayerNorm{"LayerNorm", PrepareLayerNorm};

constexpr OpWith<AttentionForm> kAttention{{"Attention", PrepareAttention}};

}  // namespace kernels::graph::op
