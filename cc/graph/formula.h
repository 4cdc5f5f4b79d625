// The elementwise part of a step: how it is written, and how an operator gets it.
#pragma once

#include <array>
#include <cstddef>

#include "cc/graph/step.h"
#include "cc/ops/elementwise/expression.h"

namespace kernels::graph {

// Collects the inputs and instructions of one step.
class FormulaBuilder {
 public:
  using Value = ops::Expression::Value;
  using Values = std::array<Value, ops::RowKernel::kMaxArity>;

  // For a map.
  FormulaBuilder() {}  // NOLINT(modernize-use-equals-default): that would construct `inputs_`.
  // For a product, whose result is then result().
  FormulaBuilder(const Operand& x, const Operand& weights, Operands parameters = {});

  // An operand that the formula has already is listed once. It is broadcast to `shape`.
  Value Read(Operand operand, Shape shape);
  Value Apply(const ops::RowKernel& kernel, const Values& inputs);

  // Adds the step's formula, in which its own product or the value `known` is the result so far.
  void Continue(const Step& step, ValueId known);

  // That of the last instruction or, with none, the first operand.
  Value result() const;
  // False once there were too many operands or instructions for one step.
  bool fits() const { return fits_; }

  // `step` with these inputs and this formula, which stay in the builder.
  Step Finish(Step step, Operands outputs);

 private:
  // In a union, so that an eager call does not construct those that it has no use for.
  union {
    Operand inputs_[Step::kMaxFormulaInputs];
  };
  Operands parameters_;
  std::array<Instruction, ops::Expression::kMaxInstructions> instructions_;
  size_t first_operand_ = 0;
  size_t input_count_ = 0;
  size_t instruction_count_ = 0;
  bool fits_ = true;
};

ops::Expression ExpressionOf(const Step& step);

}  // namespace kernels::graph
