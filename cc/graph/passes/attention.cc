// softmax(f(queries · keys)) · values, where f is any one map. FuseMaps has made one of the scale,
// the masks and whatever else is done to the scores.
//
// Exporters also copy a decoder's whole cache several times on its way there: to repeat each head
// of keys and values for a group of queries, to transpose the keys, and to scale them. Those go
// too.
#include "cc/ops/normalize/attention.h"

#include <algorithm>
#include <array>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/passes/pattern.h"
#include "cc/ops/copy/slice.h"
#include "cc/ops/elementwise/known_kernels.h"

namespace kernels::graph {
namespace {

namespace known = ops::known;

bool IsPlainProduct(const Graph& /*graph*/, const Operand& product, const Step* writer) {
  return writer->formula.empty() && !op::kMatMul.Of(*writer).a &&
         product.dtype == DType::kFloat32 && product.count() > 0 && writer->input().count() > 0 &&
         writer->input(1).dtype == DType::kFloat32;
}

bool IsScalar(const Graph& /*graph*/, const Operand& operand, const Step* /*writer*/) {
  return operand.count() == 1;
}

// A product with a scalar that has taken in a tile also repeats its other factor.
bool ScalesOnly(const Graph& /*graph*/, const Operand& product, const Step* writer) {
  return product.count() > 1 && std::ranges::any_of(writer->inputs, &Operand::is_dense);
}

// Whether it transposes each of the matrices that its reader sees.
bool SwapsLastAxes(const Graph& /*graph*/, const Operand& matrices, const Step* writer) {
  const int32_t rank = matrices.shape.rank();
  if (rank < 2 || !std::ranges::equal(matrices.shape, writer->output().shape)) return false;
  for (int32_t axis = 0; axis < rank - 2; ++axis) {
    if (writer->list[axis] != axis) return false;
  }
  return writer->list.back() == rank - 2;
}

// Whether it repeats each of the matrices that its reader sees, and does nothing else.
bool RepeatsMatrices(const Graph& /*graph*/, const Operand& matrices, const Step* writer) {
  const Shape from = writer->input().shape;
  const int32_t repeated = from.rank() - 3;
  if (repeated < 0 || from[repeated] != 1 || matrices.shape.rank() < 2) return false;
  for (int32_t axis = 0; axis < from.rank(); ++axis) {
    const ops::AxisSlice slice = ops::AxisSlice::At(writer->list, axis);
    if (!slice.TakesAllOf(from[axis]) || (slice.repeats != 1 && axis != repeated)) return false;
  }
  return std::ranges::equal(from.last(2), matrices.shape.last(2));
}

// Whether it is `isnan(x) ? c : x`, for a constant scalar.
bool ReplacesNans(const Graph& graph, const Operand& /*result*/, const Step* writer) {
  const auto formula = writer->formula;
  if (formula.size() != 2 || writer->inputs.size() != 2 || *formula[0].kernel != known::kIsNan ||
      *formula[1].kernel != known::kSelect)
    return false;
  const auto [condition, replacement, otherwise, unused] = formula[1].values;
  const Operand* number = writer->OperandOf(replacement);
  return condition == ops::Expression::kMaxOperands && otherwise == formula[0].values[0] &&
         replacement != otherwise && number != nullptr && number->count() == 1 &&
         graph.ConstantOf(*number);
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

// Sees the matrices of `operand` as `count` taller ones.
void Regroup(Operand& operand, size_t count, std::array<int32_t, 3>& shape) {
  const int32_t columns = operand.shape.back();
  shape = {static_cast<int32_t>(count), static_cast<int32_t>(operand.count() / count / columns),
           columns};
  operand.shape = Shape(shape);
}

class AttentionFuser {
 public:
  AttentionFuser(Graph& graph, const Uses& uses) : graph_(graph), uses_(uses) {}

  Status TryToFuse(Step& last) {
    if (!match_.Matches(attention_, last, graph_, uses_) || !KeepsRows(last)) return Status::kOk;
    if (match_[cleaned_] != nullptr) {
      const Step& map = WriterOf(cleaned_);
      Pin replacement;
      RETURN_IF_ERROR(
          replacement.Hold(graph_.ConstantOf(*map.OperandOf(map.formula[1].values[1]))));
      if (*replacement.data() != 0) return Status::kOk;
    }
    const Step& product = WriterOf(scores_);
    Operand queries = *match_[queries_];
    Operand scores = product.output();
    Operand out = last.output();
    // As the step after any repetition sees them.
    Operand keys =
        match_[swapped_keys_] != nullptr ? WriterOf(swapped_keys_).input() : product.input(1);
    Operand values = last.input(1);
    keys.value = match_[keys_]->value;
    values.value = match_[values_]->value;
    if (match_[swapped_keys_] != nullptr &&
        !std::ranges::equal(match_[swapped_keys_]->shape, product.input(1).shape))
      return Status::kOk;

    // The queries that share a matrix become one taller matrix.
    std::array<std::array<int32_t, 3>, 5> shapes;
    const auto share = [&](Operand& factor, const Operand& source, std::array<int32_t, 3>& shape) {
      shape = {static_cast<int32_t>(MatricesIn(source)), factor.shape.FromInnermost(1),
               factor.shape.back()};
      factor.shape = Shape(shape);
    };
    if (match_[repeated_keys_] != nullptr) {
      if (MatricesIn(keys) != MatricesIn(scores) || MatricesIn(queries) != MatricesIn(scores))
        return Status::kOk;
      share(keys, *match_[keys_], shapes[0]);
      Regroup(queries, MatricesIn(keys), shapes[1]);
      Regroup(scores, MatricesIn(keys), shapes[2]);
    }
    if (match_[repeated_values_] != nullptr) {
      if (MatricesIn(values) != MatricesIn(out)) return Status::kOk;
      share(values, *match_[values_], shapes[3]);
      Regroup(out, MatricesIn(values), shapes[4]);
    }
    if (!IsWorthFusing(keys, values, scores)) return Status::kOk;

    FormulaBuilder logits;
    WriteLogits(scores, logits);
    if (!logits.fits()) return Status::kOk;
    const bool transposed_keys = op::kMatMul.Of(product).b != (match_[swapped_keys_] != nullptr);
    Step fused = logits.Finish(
        op::kAttention({transposed_keys, op::kMatMul.Of(last).b, match_[cleaned_] != nullptr},
                       scores.shape),
        {&out, 1});
    std::array<Operand, ops::Expression::kMaxOperands + 3> inputs;
    size_t count = 0;
    for (Operand operand : fused.formula.empty() ? Operands() : fused.inputs) {
      if (operand.value == scores.value) operand.value = kAbsent;
      // It may not read what is about to go.
      if (std::ranges::count(match_.inner_steps(), uses_.Writer(operand.value)) > 0)
        return Status::kOk;
      inputs[count++] = operand;
    }
    for (const Operand& factor : {queries, keys, values}) inputs[count++] = factor;
    fused.inputs = {inputs.data(), count};
    COUNT_PATH("pass/attention");
    RETURN_IF_ERROR(graph_.Replace(last, fused));
    for (Step* inner : match_.inner_steps()) inner->op = nullptr;
    return Status::kOk;
  }

 private:
  const Step& WriterOf(Term term) const { return *uses_.Writer(match_[term]->value); }

  // Whether each row of scores stays one row, and is used once.
  bool KeepsRows(const Step& last) const {
    const Operand& scores = WriterOf(scores_).output();
    const Operand& logits = WriterOf(weights_).input();
    const int32_t length = scores.shape.back();
    return logits.count() == scores.count() && logits.shape.back() == length &&
           last.input().shape.back() == length &&
           last.output().count() / last.output().shape.back() == scores.count() / length;
  }

  bool IsWorthFusing(const Operand& keys, const Operand& values, const Operand& scores) const {
    const size_t matrices = MatricesIn(keys);
    const size_t rows = scores.count() / scores.shape.back();
    if (IsBetterPacked(graph_, keys, rows) || IsBetterPacked(graph_, values, rows)) return false;
    const bool saves_copies = match_[repeated_keys_] != nullptr || match_[scaled_keys_] != nullptr;
    return saves_copies ||
           ops::IsAttentionWorthFusing(matrices, rows / matrices, scores.shape.back(),
                                       match_[queries_]->shape.back());
  }

  void WriteLogits(const Operand& scores, FormulaBuilder& logits) const {
    logits.Read(scores, scores.shape);
    if (match_[scaled_keys_] != nullptr) {
      Operand scale = *match_[scale_];
      scale.shape = {};
      logits.Apply(known::kMultiply, {logits.result(), logits.Read(scale, scores.shape)});
    }
    if (match_[logits_] != nullptr) logits.Continue(WriterOf(logits_), scores.value);
  }

  Graph& graph_;
  const Uses& uses_;

  Pattern match_;
  const Term queries_ = match_.Any();
  const Term keys_ = match_.Any();
  const Term values_ = match_.Any();
  const Term scale_ = match_.Any().Where(IsScalar);
  const Term repeated_keys_ = match_.Of(op::kSlice, {keys_}).Where(RepeatsMatrices);
  const Term repeated_values_ = match_.Of(op::kSlice, {values_}).Where(RepeatsMatrices);
  const Term swapped_keys_ =
      match_.Of(op::kTranspose, {repeated_keys_ | keys_}).Where(SwapsLastAxes);
  const Term scaled_keys_ = ((swapped_keys_ | keys_) * scale_).Where(ScalesOnly);
  const Term scores_ =
      match_.Of(op::kMatMul, {queries_, scaled_keys_ | swapped_keys_ | repeated_keys_ | keys_})
          .Where(IsPlainProduct);
  const Term logits_ = match_.AnyMap(scores_);
  const Term weights_ = match_.Of(op::kSoftmax, {scores_ | logits_});
  const Term cleaned_ = match_.AnyMap(weights_).Where(ReplacesNans);
  const Term attention_ = match_.Of(op::kMatMul, {weights_ | cleaned_, repeated_values_ | values_})
                              .Where(IsPlainProduct);
};

}  // namespace

Status FuseAttention(Graph& graph) {
  if (std::ranges::count(graph.steps, &op::kSoftmax, &Step::op) == 0) return Status::kOk;
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  AttentionFuser fuser(graph, uses);
  for (Step& step : graph.steps) RETURN_IF_ERROR(fuser.TryToFuse(step));
  return Status::kOk;
}

}  // namespace kernels::graph
