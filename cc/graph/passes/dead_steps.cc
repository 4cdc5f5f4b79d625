#include <algorithm>

#include "cc/graph/passes/passes.h"

namespace kernels::graph {

Status DropDeadSteps(Graph& graph) {
  Vector<bool> needed;
  RETURN_IF_ERROR(needed.Assign(graph.values.size(), false));
  for (const ValueId id : graph.results) needed[id] = true;
  const auto is_needed = [&](const Operand& output) { return needed[output.value]; };
  for (size_t i = graph.steps.size(); i-- > 0;) {
    Step& step = graph.steps[i];
    if (step.op->check != nullptr || std::ranges::any_of(step.outputs, is_needed)) {
      for (const Operand& input : step.inputs) needed[input.value] = true;
    } else {
      COUNT_PATH("pass/dead steps");
      step.op = nullptr;
    }
  }
  graph.EraseRemovedSteps();
  return Status::kOk;
}

}  // namespace kernels::graph
