#include "cc/graph/passes/joined_expression.h"

namespace kernels::graph {
namespace {

using ops::Expression;

bool ReadAlike(const ops::Operand& a, const ops::Operand& b) {
  if (a.dtype != b.dtype || a.immediate != b.immediate || a.nest.rank() != b.nest.rank()) {
    return false;
  }
  for (int32_t i = 0; i < a.nest.rank(); ++i) {
    const auto& [extent, strides] = a.nest.axis(i);
    if (extent != b.nest.axis(i).extent || strides != b.nest.axis(i).strides) return false;
  }
  return true;
}

}  // namespace

bool JoinedExpression::AddOperand(const ops::Operand& operand, ValueId id,
                                  Expression::Value& value) {
  const auto operands = expression_.operands();
  // The place of a product's own result holds its weights, which another operand may be too.
  for (value = first_operand_; value < operands.size(); ++value) {
    if (inputs_[first_operand_ + value] == id && ReadAlike(operands[value], operand)) return true;
  }
  if (operands.size() == Expression::kMaxOperands) return false;
  value = expression_.AddOperand(operand);
  inputs_[first_operand_ + value] = id;
  return true;
}

// An operand of the value `known` stands for the result so far.
bool JoinedExpression::AddInstructions(const Step& step, ValueId known, Values& renamed) {
  const Expression::Value so_far = expression_.result();
  Expression::Value result = Expression::kMaxOperands;
  for (const Expression::Instruction& instruction : step.expression->instructions()) {
    if (expression_.instructions().size() == Expression::kMaxInstructions) return false;
    std::array<Expression::Value, ops::RowKernel::kMaxArity> inputs{};
    for (size_t i = 0; i < instruction.kernel->arity; ++i) {
      const Expression::Value value = instruction.values[i];
      if (!Expression::IsOperand(value)) {
        inputs[i] = renamed[value];
        continue;
      }
      const ops::Operand& operand = step.expression->operands()[value];
      const ValueId id = operand.immediate ? kAbsent : step.inputs[step.first_operand() + value];
      if (step.is_product() ? value == 0 : id == known) {
        inputs[i] = so_far;
      } else if (!AddOperand(operand, id, inputs[i])) {
        return false;
      }
    }
    renamed[result++] = expression_.Apply(*instruction.kernel, inputs);
  }
  return true;
}

bool JoinedExpression::Join(const Graph& graph, const Step& writer, const Step& map) {
  const ValueId joint = writer.outputs[0];
  if (graph.values[joint].count != map.expression->count()) return false;
  expression_ = Expression(map.expression->count());
  first_operand_ = writer.first_operand();
  if (writer.is_product()) {
    expression_.AddDenseOperand(DType::kFloat32);
    inputs_[0] = writer.inputs[0];
    inputs_[1] = writer.inputs[1];
  }
  Values renamed;
  return AddInstructions(writer, joint, renamed) && AddInstructions(map, joint, renamed);
}

Status JoinedExpression::MoveTo(Step& step) const {
  RETURN_IF_ERROR(step.SetExpression(expression_));
  return step.inputs.Assign({inputs_.data(), first_operand_ + expression_.operands().size()});
}

}  // namespace kernels::graph
