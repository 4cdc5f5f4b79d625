// The one rewrite of elementwise ops that changes their rounding:
//
//   (x·w + bias - mean) * factor + term  =  x·(w * factor) + ((bias - mean) * factor + term)
//
// It is for trained networks. A scalar, a division or a hand-made filter may be part of arithmetic
// that is meant to be exact, such as the mean of a box of whole numbers.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/passes/pattern.h"
#include "cc/ops/elementwise/known_kernels.h"
#include "cc/ops/hand_made.h"
#include "cc/runtime/context.h"

namespace kernels::graph {
namespace {

namespace known = ops::known;

bool IsConstant(const Graph& graph, const Operand& operand, const Step* /*writer*/) {
  return graph.IsConstant(operand);
}

// One that goes on to do nothing, or to add a bias.
bool IsProduct(const Graph& /*graph*/, const Operand& sums, const Step* writer) {
  if (writer == nullptr || writer->op->channels == nullptr || sums.count() == 0) return false;
  const auto formula = writer->formula;
  return formula.empty() ||
         (formula.size() == 1 && *formula[0].kernel == known::kAdd && writer->inputs.size() == 3);
}

// Those of the formula above. Any but the factor may be null.
struct Parameters {
  const Operand* own_bias;
  const Operand* bias;
  const Operand* mean;
  const Operand* factor;
  const Operand* term;
};

class Folder {
 public:
  Folder(Graph& graph, const Step& product, const Parameters& parameters)
      : graph_(graph),
        product_(product),
        channels_(product.op->channels(product)),
        parameters_(parameters) {}

  // Puts the product in the place of `last`, the last step of the batch norm, if it may.
  Status Fold(Step& last, bool& folded) {
    const bool is_spelt_out = *last.formula[0].kernel != known::kNormalize;
    if (!IsWorthScaling() || !GoesByChannel(is_spelt_out)) return Status::kOk;
    bool is_hand_made = false;
    const Operand& weights = product_.input(Step::kWeights);
    RETURN_IF_ERROR(
        ops::LooksHandMade(ConstantWeights(weights, graph_.ConstantOf(weights)).weights(),
                           channels_.taps, is_hand_made));
    if (is_hand_made) return Status::kOk;

    Operand bias;
    Pin factors;
    Pin biases;
    RETURN_IF_ERROR(MakeBias(bias));
    RETURN_IF_ERROR(factors.Hold(graph_.ConstantOf(*parameters_.factor)));
    RETURN_IF_ERROR(biases.Hold(graph_.ConstantOf(bias)));
    const std::span all_factors(factors.data(), channels_.count);
    const bool is_scalar =
        std::ranges::adjacent_find(all_factors, std::not_equal_to()) == all_factors.end();
    folded = !(is_spelt_out && is_scalar) && AreTame(factors.data(), biases.data());
    return folded ? Rewrite(last, bias) : Status::kOk;
  }

 private:
  // Scaled weights are a copy, which is packed anew. Beside a long sum, a few more instructions in
  // the epilogue cost nothing.
  bool IsWorthScaling() const {
    constexpr size_t kLongSum = 800;
    const Operand& weights = product_.input(Step::kWeights);
    return graph_.IsConstant(weights) && weights.dtype == DType::kFloat32 &&
           !graph_.ConstantOf(weights).is_handed_over() && channels_.weight_stride != 0 &&
           weights.count() > 0 && weights.count() / channels_.count < kLongSum;
  }

  // Only a batch norm by that name may have one mean or term for all channels.
  bool GoesByChannel(bool is_spelt_out) const {
    const auto fits = [&](const Operand* operand, bool may_be_scalar) {
      if (operand == nullptr) return true;
      return graph_.IsConstant(*operand) &&
             operand->broadcast.count() == product_.output().count() &&
             ((may_be_scalar && operand->count() == 1) ||
              operand->IsPerChannel(channels_.count, channels_.stride));
    };
    const auto& [own_bias, bias, mean, factor, term] = parameters_;
    return fits(own_bias, false) && fits(bias, false) && fits(factor, false) &&
           fits(mean, !is_spelt_out) && fits(term, !is_spelt_out);
  }

  // Far from the ends of float32, so that weights neither overflow nor vanish where their sum did
  // not.
  bool AreTame(const float* factors, const float* biases) const {
    for (size_t i = 0; i < channels_.count; ++i) {
      const float size = std::abs(factors[i]);
      if (!(size >= 0x1p-40F && size <= 0x1p40F && std::abs(biases[i]) <= 0x1p80F)) return false;
    }
    return true;
  }

  // Reads a parameter as a column, which goes with the middle axis of `shape`.
  FormulaBuilder::Value Read(FormulaBuilder& formula, const Operand* parameter, Shape shape) const {
    Operand operand = parameter != nullptr ? *parameter : Operand::Number(0.0F);
    operand.shape = operand.count() > 1 ? Shape(column_) : Shape();
    return formula.Read(operand, shape);
  }

  Status AddConstant(FormulaBuilder& formula, Operand& constant) {
    bool is_new = false;
    RETURN_IF_ERROR(graph_.AddValue(Role::kTemporary, constant));
    return graph_.Fold(formula.Finish(op::kMap(), {&constant, 1}), is_new);
  }

  Status MakeBias(Operand& folded) {
    const auto& [own_bias, bias, mean, factor, term] = parameters_;
    folded.shape = Shape(column_);
    FormulaBuilder formula;
    const auto read = [&](const Operand* parameter) {
      return Read(formula, parameter, folded.shape);
    };
    const auto sum = formula.Apply(known::kAdd, {read(own_bias), read(bias)});
    formula.Apply(known::kNormalize, {sum, read(mean), read(factor), read(term)});
    return AddConstant(formula, folded);
  }

  std::array<int32_t, 3> AroundChannels(size_t count, size_t stride) const {
    return {static_cast<int32_t>(count / channels_.count / stride), column_[0],
            static_cast<int32_t>(stride)};
  }

  Status Rewrite(Step& last, const Operand& bias) {
    Operand weights = product_.input(Step::kWeights);
    // Eager calls packed the originals, of which the plan is about to take the place.
    context.cache.Trim(graph_.ConstantOf(weights).owner());
    const std::array weights_shape = AroundChannels(weights.count(), channels_.weight_stride);
    Operand scaled{weights.value, weights.dtype, Shape(weights_shape)};
    FormulaBuilder scaling;
    scaling.Apply(known::kMultiply, {scaling.Read(scaled, scaled.shape),
                                     Read(scaling, parameters_.factor, scaled.shape)});
    RETURN_IF_ERROR(AddConstant(scaling, scaled));
    weights.value = scaled.value;

    Operand output = product_.output();
    output.value = last.output().value;
    const std::array sums_shape = AroundChannels(output.count(), channels_.stride);
    FormulaBuilder epilogue(product_.input(), weights);
    epilogue.Apply(known::kAdd, {epilogue.result(), Read(epilogue, &bias, Shape(sums_shape))});
    return graph_.Replace(last, epilogue.Finish(product_, {&output, 1}));
  }

  Graph& graph_;
  const Step& product_;
  const Channels channels_;
  const Parameters parameters_;
  const std::array<int32_t, 2> column_ = {static_cast<int32_t>(channels_.count), 1};
};

}  // namespace

Status FoldBatchNorms(Graph& graph) {
  Pattern match;
  const Term sums = match.Any().Where(IsProduct);
  const Term bias = match.Any().Where(IsConstant);
  const Term mean = match.Any().Where(IsConstant);
  const Term factor = match.Any().Where(IsConstant);
  const Term term = match.Any().Where(IsConstant);
  const Term x = sums | (sums + bias);
  const Term batch_norm =
      match.Map(known::kNormalize, {x, mean, factor, term}) | ((x | (x - mean)) * factor + term);

  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (Step& step : graph.steps) {
    if (!match.Matches(batch_norm, step, graph, uses)) continue;
    Step& product = *uses.Writer(match[sums]->value);
    if (uses.Readers(match[sums]->value) != 1 || step.output().count() != product.output().count())
      continue;
    const Operand* own_bias = product.formula.empty() ? nullptr : &product.inputs.back();
    bool folded = false;
    RETURN_IF_ERROR(
        Folder(graph, product, {own_bias, match[bias], match[mean], match[factor], match[term]})
            .Fold(step, folded));
    if (!folded) continue;
    COUNT_PATH("pass/batch norms");
    product.op = nullptr;
    for (Step* inner : match.inner_steps()) inner->op = nullptr;
  }
  return Status::kOk;
}

}  // namespace kernels::graph
