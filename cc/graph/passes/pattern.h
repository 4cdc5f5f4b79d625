// Finds a formula among the steps of a graph. A fusion writes the formula down in terms:
//
//   Pattern pattern;
//   const Term x = pattern.Any(), gate = pattern.Any();
//   const Term gated = x * pattern.Map(known::kSigmoid, {gate});
//
// and asks of each step whether it computes that: `pattern.Matches(gated, step, graph, uses)`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "cc/graph/graph.h"

namespace kernels::graph {

class Pattern;

// A term that stands in a pattern more than once is the same value each time or, unless it is Any,
// the same computation done again.
struct Term {
  // Sees the operand as its reader does, and the step that writes it, which for Any may be null.
  using Condition = bool (*)(const Graph& graph, const Operand& operand, const Step* writer);

  Term Where(Condition condition) const;

  Pattern* pattern;
  uint8_t index;
};

// Maps of float32. Sums and products match in either order.
Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator/(Term a, Term b);
// Either, the first by preference.
Term operator|(Term a, Term b);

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

  // Whether `step` computes `root`, by steps whose results nothing else reads or returns.
  bool Matches(Term root, const Step& step, const Graph& graph, const Uses& uses);

  // After a match: a term's operand as its first reader sees it, or null if it took no part.
  const Operand* operator[](Term term) const { return state_.bound[term.index]; }
  // Those of the match but its root, which a fusion removes.
  std::span<Step* const> inner_steps() const { return {steps_.data(), state_.step_count}; }

 private:
  friend Term;
  friend Term operator|(Term a, Term b);

  static constexpr size_t kMaxTerms = 64;
  static constexpr size_t kMaxSteps = 24;
  static constexpr size_t kMaxInputs = ops::RowKernel::kMaxArity;

  struct Node {
    enum class Kind : uint8_t { kAny, kStep, kEither };

    Kind kind;
    uint8_t input_count = 0;
    std::array<uint8_t, kMaxInputs> inputs = {};
    const Op* op = nullptr;
    const ops::RowKernel* kernel = nullptr;
    Term::Condition condition = nullptr;
  };

  // What is left to match, as a list on the stack.
  struct Goal {
    uint8_t term;
    const Operand* operand;
    const Goal* next;
  };

  struct State {
    std::array<const Operand*, kMaxTerms> bound;
    size_t step_count;
  };

  Term Add(Node node, std::initializer_list<Term> inputs);
  bool Solve(const Goal* goal);
  bool SolveTerm(const Node& node, const Goal& goal, Step* writer);
  bool SolveInputs(const Node& node, const Step& step, bool swapped, const Goal* rest);
  bool IsPrivate() const;

  std::array<Node, kMaxTerms> nodes_;
  size_t node_count_ = 0;

  const Graph* graph_;
  const Uses* uses_;
  const Step* root_;
  State state_{};
  std::array<Step*, kMaxSteps> steps_;
};

}  // namespace kernels::graph
