#include <utility>

#include "cc/graph/passes/passes.h"

namespace kernels::graph {

// A run that is refused must leave its outputs alone, so what comes before a step that may fail
// goes to the arena, and is copied out at the end.
Status BindResults(Graph& graph) {
  Vector<bool> is_late;
  RETURN_IF_ERROR(is_late.Assign(graph.values.size(), false));
  for (size_t i = graph.steps.size(); i-- > 0;) {
    for (const ValueId id : graph.steps[i].outputs) is_late[id] = true;
    if (graph.steps[i].may_fail()) break;
  }
  for (ValueId& result : graph.results) {
    if (!std::exchange(is_late[result], false)) {
      Step copy{.action = &kCopy};
      RETURN_IF_ERROR(copy.inputs.Append(result));
      const Value& source = graph.values[result];
      RETURN_IF_ERROR(graph.values.Append({Role::kOutput, source.dtype, source.count}));
      result = static_cast<ValueId>(graph.values.size() - 1);
      RETURN_IF_ERROR(copy.outputs.Append(result));
      RETURN_IF_ERROR(graph.steps.Append(std::move(copy)));
    }
    graph.values[result].role = Role::kOutput;
  }
  return Status::kOk;
}

}  // namespace kernels::graph
