#pragma once

#include <array>

#include "cc/graph/graph.h"

namespace kernels::graph {

// The expression of a map, with that of the step which writes one of its operands put in that
// operand's place. Operands that the two share are listed once.
class JoinedExpression {
 public:
  // Returns false if the two do not fit one expression, or do not go over the same elements.
  bool Join(const Graph& graph, const Step& writer, const Step& map);

  // Gives `step` the expression and its inputs. It is to be a step of the writer's kind.
  Status MoveTo(Step& step) const;

 private:
  using Values = std::array<ops::Expression::Value, ops::Expression::kMaxValues>;

  bool AddOperand(const ops::Operand& operand, ValueId id, ops::Expression::Value& value);
  bool AddInstructions(const Step& step, ValueId known, Values& renamed);

  ops::Expression expression_;
  size_t first_operand_;
  std::array<ValueId, 1 + ops::Expression::kMaxOperands> inputs_;
};

}  // namespace kernels::graph
