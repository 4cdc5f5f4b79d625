// Finds a formula among the steps of a graph. A fusion writes the formula down in terms:
//
//   Pattern pattern;
//   const Term x = pattern.Any(), gate = pattern.Any();
//   const Term gated = x * pattern.Map(known::kSigmoid, {gate});
//
// and asks of each step whether it computes that: `pattern.Matches(gated, step, graph, uses)`.
// A match follows values through reshapes, so the fusion checks how each step sees its operands.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "cc/graph/graph.h"

namespace kernels::graph {

class Pattern;
struct PatternNode;

// A term that stands in a pattern more than once is the same value each time or, unless it is Any,
// the same computation done again.
struct Term {
  // Sees the operand as its reader does, and the step that writes it, which for Any may be null.
  using Condition = bool (*)(const Graph& graph, const Operand& operand, const Step* writer);

  Term Where(Condition condition) const;

  PatternNode* node;
};

// Maps of float32. Sums and products match in either order.
Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator/(Term a, Term b);
// Either, the first by preference.
Term operator|(Term a, Term b);

// What a pattern knows of a term.
struct PatternNode {
  enum class Kind : uint8_t { kAny, kStep, kAnyMap, kEither };

  Pattern* pattern;
  Kind kind;
  uint8_t input_count;
  std::array<PatternNode*, ops::RowKernel::kMaxArity> inputs;
  const Op* op;
  const ops::RowKernel* kernel;
  Term::Condition condition;

  // During a match: its first operand and, for kEither, the input that matched that.
  const Operand* bound;
  PatternNode* choice;
};

class Pattern {
 public:
  Pattern() = default;
  Pattern(const Pattern&) = delete;

  // Any operand, which may be a number.
  Term Any();
  // The output of a step of this op, whose first inputs these are.
  Term Of(const Op& op, std::initializer_list<Term> inputs);
  // The output of a map that has this one instruction.
  Term Map(const ops::RowKernel& kernel, std::initializer_list<Term> inputs);
  // The output of a map that has any formula, and this among its operands. Not for a term that
  // stands more than once.
  Term AnyMap(Term operand);

  // Whether `step` computes `root`, by steps whose results nothing else reads or returns.
  bool Matches(Term root, const Step& step, const Graph& graph, const Uses& uses);

  // After a match: a term's operand as its first reader sees it, or null if it took no part.
  const Operand* operator[](Term term) const { return term.node->bound; }
  // Those of the match but its root, which a fusion removes.
  std::span<Step* const> inner_steps() const { return {steps_.data(), step_count_}; }

 private:
  friend Term operator|(Term a, Term b);

  using Node = PatternNode;

  static constexpr size_t kMaxTerms = 64;
  static constexpr size_t kMaxSteps = 24;

  // What is left to match, as a list on the stack.
  struct Goal {
    Node* node;
    const Operand* operand;
    const Goal* next;
  };

  Term Add(Node::Kind kind, const Op* op, std::initializer_list<Term> inputs);
  std::span<Node> nodes() { return {nodes_.data(), node_count_}; }
  bool Solve(Node& node, const Operand& operand, const Goal* rest);
  bool SolveRest(const Goal* rest);
  bool SolveStep(const Node& node, Step& step, const Goal* rest);
  bool SolveInputs(const Node& node, const Step& step, bool swapped, const Goal* rest);
  bool IsPrivate();

  std::array<Node, kMaxTerms> nodes_;
  size_t node_count_ = 0;

  const Graph* graph_;
  const Uses* uses_;
  const Step* root_;
  std::array<Step*, kMaxSteps> steps_;
  size_t step_count_ = 0;
};

}  // namespace kernels::graph
