#include "cc/graph/passes/passes.h"
#include "cc/ops/elementwise/known_kernels.h"

namespace kernels::graph {

Status InlineBounds(Graph& graph) {
  for (Step& step : graph.steps) {
    if (!step.takes_fusion()) continue;
    ops::Expression& fusion = *step.expression;
    for (const ops::Expression::Instruction& instruction : fusion.instructions()) {
      const ops::RowKernel& kernel = *instruction.kernel;
      if (kernel != ops::known::kMaximum && kernel != ops::known::kMinimum) continue;
      for (const ops::Expression::Value value : instruction.inputs()) {
        // The first operand is the product.
        if (value == 0 || !ops::Expression::IsOperand(value)) continue;
        const ops::Operand& operand = fusion.operands()[value];
        const Value& bound = graph.values[step.inputs[step.first_operand() + value]];
        if (operand.immediate || !operand.is_scalar() || bound.role != Role::kConstant) continue;
        fusion.MakeImmediate(value, ops::Immediate::Of(*static_cast<const float*>(bound.data)));
      }
    }
  }
  return Status::kOk;
}

}  // namespace kernels::graph
