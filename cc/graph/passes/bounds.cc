#include <algorithm>
#include <array>
#include <bit>

#include "cc/graph/passes/passes.h"
#include "cc/ops/elementwise/known_kernels.h"

namespace kernels::graph {
namespace {

Status InlineBound(Graph& graph, Step& step, const Operand& bound) {
  COUNT_PATH("pass/bounds");
  Pin pin;
  RETURN_IF_ERROR(pin.Hold(graph.ConstantOf(bound)));
  std::array<Operand, Step::kMaxFormulaInputs> inputs;
  std::ranges::copy(step.inputs, inputs.begin());
  Operand& number = inputs[&bound - step.inputs.data()];
  number = Operand::Number(*pin.data());
  number.broadcast = bound.broadcast;
  Step inlined = step;
  inlined.inputs = {inputs.data(), step.inputs.size()};
  return graph.Replace(step, inlined);
}

}  // namespace

Status InlineBounds(Graph& graph) {
  for (Step& step : graph.steps) {
    if (step.op->channels == nullptr) continue;
    for (const Instruction& instruction : step.formula) {
      const ops::RowKernel& kernel = *instruction.kernel;
      if (kernel != ops::known::kMaximum && kernel != ops::known::kMinimum) continue;
      for (const ops::Expression::Value value : instruction.inputs()) {
        const Operand* bound = step.OperandOf(value);
        if (bound == nullptr || bound->count() != 1 || !graph.ConstantOf(*bound)) continue;
        RETURN_IF_ERROR(InlineBound(graph, step, *bound));
      }
    }
  }
  return Status::kOk;
}

}  // namespace kernels::graph
