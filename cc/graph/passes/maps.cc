#include <algorithm>

#include "cc/graph/passes/joined_expression.h"
#include "cc/graph/passes/passes.h"

namespace kernels::graph {
namespace {

// Finds a map whose result only `map` reads, and that fits into its expression.
Step* FindAbsorbable(const Graph& graph, const Uses& uses, const Step& map,
                     JoinedExpression& joined) {
  for (const ValueId id : map.inputs) {
    Step* writer = uses.Writer(id);
    if (writer != nullptr && writer->is_map() && uses.Readers(id) == 1 &&
        joined.Join(graph, *writer, map)) {
      return writer;
    }
  }
  return nullptr;
}

}  // namespace

// Goes backwards, so that a value which two branches read has one reader once both are absorbed.
Status FuseMaps(Graph& graph) {
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  JoinedExpression joined;
  for (size_t i = graph.steps.size(); i-- > 0;) {
    Step& map = graph.steps[i];
    if (map.action == nullptr || !map.is_map()) continue;
    while (Step* writer = FindAbsorbable(graph, uses, map, joined)) {
      for (const ValueId& id : writer->inputs) {
        const bool is_first_mention = std::ranges::find(writer->inputs, id) == &id;
        if (is_first_mention && std::ranges::count(map.inputs, id) > 0) --uses.Readers(id);
      }
      RETURN_IF_ERROR(joined.MoveTo(map));
      writer->action = nullptr;
    }
  }
  graph.EraseRemovedSteps();
  return Status::kOk;
}

}  // namespace kernels::graph
