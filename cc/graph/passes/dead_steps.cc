#include <algorithm>

#include "cc/graph/passes/passes.h"

namespace kernels::graph {

Status DropDeadSteps(Graph& graph) {
  Vector<bool> needed;
  RETURN_IF_ERROR(needed.Assign(graph.values.size(), false));
  for (const ValueId id : graph.results) needed[id] = true;
  for (size_t i = graph.steps.size(); i-- > 0;) {
    Step& step = graph.steps[i];
    const auto varies = [&](ValueId id) { return !graph.IsConstant(id); };
    const bool checks_input = step.may_fail() && std::ranges::any_of(step.inputs, varies);
    if (checks_input || std::ranges::any_of(step.outputs, [&](ValueId id) { return needed[id]; })) {
      for (const ValueId id : step.inputs) needed[id] = true;
    } else {
      step.action = nullptr;
    }
  }
  graph.EraseRemovedSteps();
  return Status::kOk;
}

}  // namespace kernels::graph
