// softmax(f(queries · keys)) · values, where f is any one map. FuseMaps has made one of the scale,
// the masks and whatever else is done to the scores.
#include "cc/ops/normalize/attention.h"

#include <algorithm>
#include <array>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/passes/pattern.h"

namespace kernels::graph {
namespace {

bool IsPlainProduct(const Graph& /*graph*/, const Operand& product, const Step* writer) {
  return writer->formula.empty() && !op::kMatMul.Of(*writer).a &&
         product.dtype == DType::kFloat32 && product.count() > 0 && writer->input().count() > 0;
}

// Whether it transposes each of the matrices that its reader sees.
bool SwapsLastAxes(const Graph& /*graph*/, const Operand& matrices, const Step* writer) {
  const int32_t rank = matrices.shape.rank();
  if (!std::ranges::equal(matrices.shape, writer->output().shape)) return false;
  for (int32_t axis = 0; axis < rank - 2; ++axis) {
    if (writer->list[axis] != axis) return false;
  }
  return writer->list.back() == rank - 2;
}

size_t MatricesIn(const Operand& factor) {
  return factor.shape.Axes(0, factor.shape.rank() - 2).count();
}

// A plain product packs a single matrix of weights once, and attention does at each run.
bool IsBetterPacked(const Graph& graph, const Operand& factor, size_t rows) {
  constexpr size_t kRowsThatHidePacking = 256;
  const Constant& constant = graph.ConstantOf(factor);
  return constant && MatricesIn(factor) == 1 &&
         (rows < kRowsThatHidePacking || constant.is_handed_over());
}

}  // namespace

Status FuseAttention(Graph& graph) {
  if (std::ranges::count(graph.steps, &op::kSoftmax, &Step::op) == 0) return Status::kOk;
  Pattern match;
  const Term queries = match.Any();
  const Term keys = match.Any();
  const Term values = match.Any();
  const Term swapped_keys = match.Of(op::kTranspose, {keys}).Where(SwapsLastAxes);
  const Term scores = match.Of(op::kMatMul, {queries, swapped_keys | keys}).Where(IsPlainProduct);
  const Term logits = match.AnyMap(scores);
  const Term weights = match.Of(op::kSoftmax, {scores | logits});
  const Term attention = match.Of(op::kMatMul, {weights, values}).Where(IsPlainProduct);

  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (Step& step : graph.steps) {
    if (!match.Matches(attention, step, graph, uses)) continue;
    const Step& product = *uses.Writer(match[scores]->value);
    const Step& softmax = *uses.Writer(match[weights]->value);
    // Each row of scores stays one row, and is used once.
    const Shape shape = product.output().shape;
    const size_t rows = product.output().count() / shape.back();
    if (softmax.input().count() != product.output().count() ||
        softmax.input().shape.back() != shape.back() || step.input().shape.back() != shape.back() ||
        step.output().count() / step.output().shape.back() != rows) {
      continue;
    }
    const size_t matrices = MatricesIn(*match[keys]);
    if (IsBetterPacked(graph, *match[keys], rows) || IsBetterPacked(graph, *match[values], rows) ||
        !ops::IsAttentionWorthFusing(matrices, rows / matrices, shape.back(),
                                     match[queries]->shape.back())) {
      continue;
    }

    const bool swaps = match[swapped_keys] != nullptr;
    Step fused =
        op::kAttention({op::kMatMul.Of(product).b != swaps, op::kMatMul.Of(step).b}, shape);
    std::array<Operand, ops::Expression::kMaxOperands + 3> inputs;
    size_t count = 0;
    if (match[logits] != nullptr) {
      const Step& map = *uses.Writer(match[logits]->value);
      // It may not read what is about to go.
      if (swaps && Mentions(map.inputs, match[swapped_keys]->value)) continue;
      fused.formula = map.formula;
      for (Operand operand : map.inputs) {
        if (operand.value == product.output().value) operand.value = kAbsent;
        inputs[count++] = operand;
      }
    }
    for (const Term factor : {queries, keys, values}) inputs[count++] = *match[factor];
    fused.inputs = {inputs.data(), count};
    fused.outputs = step.outputs;
    COUNT_PATH("pass/attention");
    RETURN_IF_ERROR(graph.Replace(step, fused));
    for (Step* inner : match.inner_steps()) inner->op = nullptr;
  }
  return Status::kOk;
}

}  // namespace kernels::graph
