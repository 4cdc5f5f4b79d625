#include "cc/graph/formula.h"

#include <memory>

#include "cc/graph/op.h"

namespace kernels::graph {

using ops::Expression;

FormulaBuilder::FormulaBuilder(const Operand& x, const Operand& weights, Operands parameters)
    : parameters_(parameters), first_operand_(Step::kWeights), input_count_(2) {
  std::construct_at(&inputs_[0], x);
  std::construct_at(&inputs_[Step::kWeights], weights);
}

Expression::Value FormulaBuilder::Read(Operand operand, Shape shape) {
  operand.broadcast = shape;
  size_t input = 2 * first_operand_;
  while (input < input_count_ && !inputs_[input].ReadsLike(operand)) ++input;
  fits_ &= input - first_operand_ < Expression::kMaxOperands;
  if (!fits_) return 0;
  if (input == input_count_) std::construct_at(&inputs_[input_count_++], operand);
  return input - first_operand_;
}

Expression::Value FormulaBuilder::Apply(const ops::RowKernel& kernel, const Values& inputs) {
  fits_ &= instruction_count_ < instructions_.size();
  if (fits_) instructions_[instruction_count_++] = {&kernel, inputs};
  return result();
}

Expression::Value FormulaBuilder::result() const {
  return instruction_count_ > 0 ? Expression::kMaxOperands + instruction_count_ - 1 : 0;
}

void FormulaBuilder::Continue(const Step& step, ValueId known) {
  const Value so_far = result();
  std::array<Value, Expression::kMaxInstructions> results;
  for (size_t index = 0; const auto& [kernel, values] : step.formula) {
    Values inputs{};
    for (size_t i = 0; i < kernel->arity; ++i) {
      const Operand* operand = step.OperandOf(values[i]);
      if (!Expression::IsOperand(values[i])) {
        inputs[i] = results[values[i] - Expression::kMaxOperands];
      } else if (operand == nullptr || operand->value == known) {
        inputs[i] = so_far;
      } else {
        inputs[i] = Read(*operand, operand->broadcast);
      }
    }
    results[index++] = Apply(*kernel, inputs);
  }
}

Step FormulaBuilder::Finish(Step step, Operands outputs) {
  std::uninitialized_copy(parameters_.begin(), parameters_.end(), inputs_ + input_count_);
  step.formula = {instructions_.data(), instruction_count_};
  step.inputs = {inputs_, input_count_ + parameters_.size()};
  step.outputs = outputs;
  return step;
}

Expression ExpressionOf(const Step& step) {
  Expression expression(step.output().count());
  if (step.formula.empty()) return expression;
  if (step.first_operand() > 0) expression.AddDenseOperand(step.output().dtype);
  const Operands inputs = step.inputs.first(step.inputs.size() - step.op->parameters);
  for (const Operand& operand : inputs.subspan(2 * step.first_operand())) {
    operand.number ? expression.AddOperand(ops::Immediate{operand.dtype, *operand.number})
                   : expression.AddOperand(operand.dtype, operand.shape, operand.broadcast);
  }
  for (const auto& [kernel, values] : step.formula) expression.Apply(*kernel, values);
  return expression;
}

}  // namespace kernels::graph
