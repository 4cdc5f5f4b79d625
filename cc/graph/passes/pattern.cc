// Matching backtracks: each function that fails leaves the state as it found it.
#include "cc/graph/passes/pattern.h"

#include <algorithm>
#include <utility>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/ops/elementwise/known_kernels.h"

namespace kernels::graph {
namespace {

namespace known = ops::known;
using enum PatternNode::Kind;

bool IsSameValue(const Operand& a, const Operand& b) {
  return a.value == b.value && a.number == b.number;
}

// Whether the step has the op and the instruction that the node asks for, if it does.
bool Suits(const PatternNode& node, const Step* step) {
  if (node.op == nullptr) return true;
  if (step == nullptr || step->op != node.op) return false;
  return node.kernel == nullptr ||
         (step->formula.size() == 1 && *step->formula[0].kernel == *node.kernel);
}

}  // namespace

Term Term::Where(Condition condition) const {
  DCHECK(node->condition == nullptr);
  node->condition = condition;
  return *this;
}

Term operator+(Term a, Term b) { return a.node->pattern->Map(known::kAdd, {a, b}); }
Term operator-(Term a, Term b) { return a.node->pattern->Map(known::kSub, {a, b}); }
Term operator*(Term a, Term b) { return a.node->pattern->Map(known::kMultiply, {a, b}); }
Term operator/(Term a, Term b) { return a.node->pattern->Map(known::kRealDiv, {a, b}); }
Term operator|(Term a, Term b) { return a.node->pattern->Add(kEither, nullptr, {a, b}); }

[[gnu::noinline]] Term Pattern::Add(Node::Kind kind, const Op* op,
                                    std::initializer_list<Term> inputs) {
  DCHECK(node_count_ < kMaxTerms && inputs.size() <= ops::RowKernel::kMaxArity);
  Node& node = nodes_[node_count_++] = {.pattern = this, .kind = kind, .op = op};
  for (const Term input : inputs) node.inputs[node.input_count++] = input.node;
  return {&node};
}

Term Pattern::Any() { return Add(kAny, nullptr, {}); }

Term Pattern::Of(const Op& op, std::initializer_list<Term> inputs) {
  return Add(kStep, &op, inputs);
}

Term Pattern::Map(const ops::RowKernel& kernel, std::initializer_list<Term> inputs) {
  const Term term = Of(op::kMap, inputs);
  term.node->kernel = &kernel;
  return term;
}

Term Pattern::AnyMap(Term operand) { return Add(kAnyMap, &op::kMap, {operand}); }

bool Pattern::Matches(Term root, const Step& step, const Graph& graph, const Uses& uses) {
  if (step.op == nullptr) return false;
  graph_ = &graph;
  uses_ = &uses;
  root_ = &step;
  if (root.node->bound != nullptr) {
    for (Node& node : nodes()) node.bound = nullptr;
    step_count_ = 0;
  }
  return Solve(*root.node, step.output(), nullptr);
}

bool Pattern::Solve(Node& node, const Operand& operand, const Goal* rest) {
  Step* writer = uses_->Writer(operand.value);
  if (!Suits(node, writer)) return false;
  if (node.condition != nullptr && !node.condition(*graph_, operand, writer)) return false;
  if (node.bound != nullptr) {
    if (IsSameValue(*node.bound, operand)) return SolveRest(rest);
    // Done again, it is done in the same way: the other choice may compute something else.
    if (node.kind == kEither) return Solve(*node.choice, operand, rest);
    return node.kind == kStep && SolveStep(node, *writer, rest);
  }
  node.bound = &operand;
  const auto choose = [&](Node* choice) { return Solve(*(node.choice = choice), operand, rest); };
  const bool solved = node.kind == kAny      ? SolveRest(rest)
                      : node.kind == kEither ? choose(node.inputs[0]) || choose(node.inputs[1])
                                             : SolveStep(node, *writer, rest);
  if (!solved) node.bound = nullptr;
  return solved;
}

bool Pattern::SolveRest(const Goal* rest) {
  return rest == nullptr ? IsPrivate() : Solve(*rest->node, *rest->operand, rest->next);
}

bool Pattern::SolveStep(const Node& node, Step& step, const Goal* rest) {
  const size_t step_count = step_count_;
  if (&step != root_ && std::ranges::count(inner_steps(), &step) == 0) {
    if (step_count == kMaxSteps) return false;
    steps_[step_count_++] = &step;
  }
  if (node.kind == kAnyMap) {
    for (const Operand& input : step.inputs) {
      if (Solve(*node.inputs[0], input, rest)) return true;
    }
  } else {
    const bool commutes = node.kernel == &known::kAdd || node.kernel == &known::kMultiply;
    if (SolveInputs(node, step, false, rest)) return true;
    if (commutes && SolveInputs(node, step, true, rest)) return true;
  }
  step_count_ = step_count;
  return false;
}

bool Pattern::SolveInputs(const Node& node, const Step& step, bool swapped, const Goal* rest) {
  std::array<Goal, ops::RowKernel::kMaxArity> goals;
  for (size_t i = node.input_count; i-- > 0;) {
    const size_t at = swapped ? 1 - i : i;
    const Operand* input = &step.input(node.kernel != nullptr ? step.formula[0].values[at] : at);
    goals[i] = {node.inputs[i], input, std::exchange(rest, &goals[i])};
  }
  return SolveRest(rest);
}

bool Pattern::IsPrivate() {
  for (const Step* writer : inner_steps()) {
    for (const Operand& output : writer->outputs) {
      const auto reads = [&](const Step* step) { return Mentions(step->inputs, output.value); };
      const auto readers = std::ranges::count_if(inner_steps(), reads) + (reads(root_) ? 1 : 0);
      if (readers != uses_->Readers(output.value)) return false;
    }
  }
  // What a fusion takes as an input must not be among what it removes.
  return std::ranges::none_of(nodes(), [&](const Node& node) {
    return node.kind == kAny && node.bound != nullptr &&
           std::ranges::count(inner_steps(), uses_->Writer(node.bound->value)) > 0;
  });
}

}  // namespace kernels::graph
