// Matching backtracks: each function that fails leaves the state as it found it.
#include "cc/graph/passes/pattern.h"

#include <algorithm>
#include <utility>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/ops/elementwise/known_kernels.h"

namespace kernels::graph {
namespace {

namespace known = ops::known;

bool IsSameValue(const Operand& a, const Operand& b) {
  return a.value == b.value && a.number == b.number;
}

}  // namespace

Term Term::Where(Condition condition) const {
  DCHECK(pattern->nodes_[index].condition == nullptr);
  pattern->nodes_[index].condition = condition;
  return *this;
}

Term operator+(Term a, Term b) { return a.pattern->Map(known::kAdd, {a, b}); }
Term operator-(Term a, Term b) { return a.pattern->Map(known::kSub, {a, b}); }
Term operator*(Term a, Term b) { return a.pattern->Map(known::kMultiply, {a, b}); }
Term operator/(Term a, Term b) { return a.pattern->Map(known::kRealDiv, {a, b}); }
Term operator|(Term a, Term b) { return a.pattern->Add({Pattern::Node::Kind::kEither}, {a, b}); }

Term Pattern::Add(Node node, std::initializer_list<Term> inputs) {
  DCHECK(node_count_ < kMaxTerms && inputs.size() <= kMaxInputs);
  for (const Term input : inputs) node.inputs[node.input_count++] = input.index;
  nodes_[node_count_] = node;
  return {this, static_cast<uint8_t>(node_count_++)};
}

Term Pattern::Any() { return Add({Node::Kind::kAny}, {}); }

Term Pattern::Of(const Op& op, std::initializer_list<Term> inputs) {
  return Add({.kind = Node::Kind::kStep, .op = &op}, inputs);
}

Term Pattern::Map(const ops::RowKernel& kernel, std::initializer_list<Term> inputs) {
  return Add({.kind = Node::Kind::kStep, .op = &op::kMap, .kernel = &kernel}, inputs);
}

bool Pattern::Matches(Term root, const Step& step, const Graph& graph, const Uses& uses) {
  if (step.op == nullptr) return false;
  graph_ = &graph;
  uses_ = &uses;
  root_ = &step;
  if (state_.bound[root.index] != nullptr) state_ = {};
  const Goal goal{root.index, &step.output(), nullptr};
  return Solve(&goal);
}

bool Pattern::Solve(const Goal* goal) {
  if (goal == nullptr) return IsPrivate();
  const Node& node = nodes_[goal->term];
  const Operand& operand = *goal->operand;
  const Operand*& bound = state_.bound[goal->term];
  Step* writer = uses_->Writer(operand.value);
  if (node.kind == Node::Kind::kStep) {
    if (writer == nullptr || writer->op != node.op) return false;
    const auto formula = writer->formula;
    if (node.kernel != nullptr && (formula.size() != 1 || *formula[0].kernel != *node.kernel)) {
      return false;
    }
  }
  if (node.condition != nullptr && !node.condition(*graph_, operand, writer)) return false;
  if (bound != nullptr && IsSameValue(*bound, operand)) return Solve(goal->next);
  if (bound != nullptr) return node.kind != Node::Kind::kAny && SolveTerm(node, *goal, writer);
  bound = &operand;
  if (SolveTerm(node, *goal, writer)) return true;
  bound = nullptr;
  return false;
}

bool Pattern::SolveTerm(const Node& node, const Goal& goal, Step* writer) {
  if (node.kind == Node::Kind::kAny) return Solve(goal.next);
  if (node.kind == Node::Kind::kEither) {
    const Goal first{node.inputs[0], goal.operand, goal.next};
    const Goal second{node.inputs[1], goal.operand, goal.next};
    return Solve(&first) || Solve(&second);
  }
  const size_t step_count = state_.step_count;
  if (writer != root_ && std::ranges::count(inner_steps(), writer) == 0) {
    if (step_count == kMaxSteps) return false;
    steps_[state_.step_count++] = writer;
  }
  const bool commutes =
      node.kernel != nullptr && (*node.kernel == known::kAdd || *node.kernel == known::kMultiply);
  if (SolveInputs(node, *writer, false, goal.next)) return true;
  if (commutes && SolveInputs(node, *writer, true, goal.next)) return true;
  state_.step_count = step_count;
  return false;
}

bool Pattern::SolveInputs(const Node& node, const Step& step, bool swapped, const Goal* rest) {
  std::array<Goal, kMaxInputs> goals;
  for (size_t i = node.input_count; i-- > 0;) {
    const size_t at = swapped ? 1 - i : i;
    const Operand* input =
        node.kernel != nullptr ? step.OperandOf(step.formula[0].values[at]) : &step.input(at);
    goals[i] = {node.inputs[i], input, std::exchange(rest, &goals[i])};
  }
  return Solve(rest);
}

bool Pattern::IsPrivate() const {
  for (const Step* writer : inner_steps()) {
    for (const Operand& output : writer->outputs) {
      const auto reads = [&](const Step* step) { return Mentions(step->inputs, output.value); };
      const auto readers = std::ranges::count_if(inner_steps(), reads) + (reads(root_) ? 1 : 0);
      if (readers != uses_->Readers(output.value)) return false;
    }
  }
  // What a fusion takes as an input must not be among what it removes.
  for (size_t term = 0; term < node_count_; ++term) {
    const Operand* input = nodes_[term].kind == Node::Kind::kAny ? state_.bound[term] : nullptr;
    if (input != nullptr && std::ranges::count(inner_steps(), uses_->Writer(input->value)) > 0)
      return false;
  }
  return true;
}

}  // namespace kernels::graph
