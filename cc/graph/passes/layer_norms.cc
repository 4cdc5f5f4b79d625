// (x - mean) / sqrt(variance + epsilon) * gain + offset, with the mean and variance of each row.
#include <algorithm>
#include <array>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/passes/pattern.h"
#include "cc/ops/elementwise/known_kernels.h"
#include "cc/ops/normalize/layer_norm.h"

namespace kernels::graph {
namespace {

namespace known = ops::known;

bool IsScalar(const Graph& /*graph*/, const Operand& operand, const Step* /*writer*/) {
  return operand.count() == 1;
}

bool IsMean(const Step& step) {
  return step.op == &op::kReduce && op::kReduce.Of(step) == ops::Reduction::kMean;
}

// Whether each of its values goes with one unbroken run of the elements of `whole`.
bool GoesByRuns(Operand operand, Shape whole) {
  operand.broadcast = whole;
  return operand.IsPerChannel(operand.count(),
                              static_cast<size_t>(whole.count()) / operand.count());
}

// What the steps of a match must agree on, whatever shapes they see.
struct Matrix {
  // What goes by runs still does so when it is broadcast again, so a statistic stays with its row.
  bool IsKeptBy(const Step& step) const {
    if (step.op == &op::kReduce) {
      return IsMean(step) && step.input().count() == count &&
             step.output().count() == count / length &&
             GoesByRuns(step.output(), step.input().shape);
    }
    return std::ranges::all_of(step.inputs, [&](const Operand& input) {
      if (input.count() == 1) return true;
      if (input.value != gain && input.value != offset) return GoesByRuns(input, input.broadcast);
      return step.output().count() == count && input.IsPerChannel(length, 1);
    });
  }

  size_t count;
  size_t length;
  ValueId gain;
  ValueId offset;
};

// A step can be part of a layer norm only if it is a few maps on from a mean. Finding those takes
// far less time than asking the pattern about every step.
Status FindCandidates(const Graph& graph, Vector<Step*>& candidates) {
  constexpr int8_t kMapsAfterVariance = 8;
  Vector<int8_t> maps_left;
  RETURN_IF_ERROR(maps_left.Assign(graph.values.size(), 0));
  for (Step& step : graph.steps) {
    int8_t& left = maps_left[step.output().value];
    if (IsMean(step)) left = kMapsAfterVariance;
    if (step.op != &op::kMap) continue;
    for (const Operand& input : step.inputs)
      left = std::max<int8_t>(left, maps_left[input.value] - 1);
    if (left > 0) RETURN_IF_ERROR(candidates.Append(&step));
  }
  return Status::kOk;
}

}  // namespace

Status FuseLayerNorms(Graph& graph) {
  Vector<Step*> candidates;
  RETURN_IF_ERROR(FindCandidates(graph, candidates));
  if (candidates.empty()) return Status::kOk;

  Pattern match;
  const Term x = match.Any();
  const Term gain = match.Any();
  const Term offset = match.Any();
  const Term epsilon = match.Any().Where(IsScalar);
  const Term two = match.Any().Where(IsScalar);
  const Term mean = match.Of(op::kReduce, {x});
  const Term centred = x - mean;
  const Term squares = match.Map(known::kSquare, {centred}) | centred * centred |
                       match.Map(known::kPow, {centred, two}) |
                       match.Map(known::kSquaredDifference, {x, mean}) |
                       match.Map(known::kSquaredDifference, {mean, x});
  const Term variance = match.Of(op::kReduce, {squares});
  const Term padded = variance + epsilon;
  const Term deviation = match.Map(known::kSqrt, {padded});
  const Term inverse =
      match.Map(known::kRsqrt, {padded}) | match.Map(known::kReciprocal, {deviation});
  const Term factor = inverse | inverse * gain | gain / deviation |
                      match.Map(known::kGain, {gain, variance, epsilon});
  const Term standard = centred * inverse | centred / deviation;
  const Term gained = centred * gain;
  const Term scaled =
      standard | standard * gain | centred * factor | gained * inverse | gained / deviation;
  // Keras leaves x as it is, and moves the mean into the offset.
  const Term moved = match.Map(known::kNeg, {mean}) * factor;
  const Term shift = (offset - mean * factor) | moved | (moved + offset);
  const Term layer_norm = (scaled + offset) | scaled | (x * factor + shift) |
                          match.Map(known::kNormalize, {x, mean, factor, offset});

  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  // Backwards, so that a gain and an offset are taken in if they fit, and left as maps if not.
  for (size_t i = candidates.size(); i-- > 0;) {
    Step& step = *candidates[i];
    if (!match.Matches(layer_norm, step, graph, uses)) continue;
    const size_t count = match[x]->count();
    if (count == 0 || step.output().count() != count) continue;
    const size_t rows = match[mean]->count();
    const std::array shape = {static_cast<int32_t>(rows), static_cast<int32_t>(count / rows)};
    const std::array inputs = {Operand{.value = match[x]->value, .shape = Shape(shape)},
                               *match[epsilon],
                               match[gain] != nullptr ? *match[gain] : Operand::Number(1.0F),
                               match[offset] != nullptr ? *match[offset] : Operand::Number(-0.0F)};
    const Matrix matrix{count, count / rows, inputs[2].value, inputs[3].value};
    const auto keeps_rows = [&](const Step* inner) { return matrix.IsKeptBy(*inner); };
    if (matrix.length > ops::LayerNorm::kMaxLength || !keeps_rows(&step) ||
        !std::ranges::all_of(match.inner_steps(), keeps_rows)) {
      continue;
    }
    if (const Operand* exponent = match[two]) {
      if (!graph.ConstantOf(*exponent)) continue;
      Pin pin;
      RETURN_IF_ERROR(pin.Hold(graph.ConstantOf(*exponent)));
      if (*pin.data() != 2) continue;
    }
    COUNT_PATH("pass/layer norms");
    RETURN_IF_ERROR(
        graph.Replace(step, {.op = &op::kLayerNorm, .inputs = inputs, .outputs = step.outputs}));
    for (Step* inner : match.inner_steps()) inner->op = nullptr;
  }
  return Status::kOk;
}

}  // namespace kernels::graph
