#include "cc/graph/passes/joined_expression.h"
#include "cc/graph/passes/passes.h"

namespace kernels::graph {

// Goes backwards, so that of two products that are added, the later takes the earlier as an
// operand.
Status FuseEpilogues(Graph& graph) {
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  const auto gives_floats = [&](const Step& step) {
    return graph.values[step.outputs[0]].dtype == DType::kFloat32;
  };
  JoinedExpression joined;
  for (size_t i = graph.steps.size(); i-- > 0;) {
    Step& product = graph.steps[i];
    Step* map = product.takes_fusion() ? uses.SoleReader(product.outputs[0]) : nullptr;
    if (map == nullptr || map->action == nullptr || !map->is_map() || !gives_floats(product) ||
        !gives_floats(*map) || !joined.Join(graph, product, *map)) {
      continue;
    }
    // The product moves to where the map was, by when all the map's operands are there.
    RETURN_IF_ERROR(joined.MoveTo(*map));
    map->action = std::exchange(product.action, nullptr);
    map->window = product.window;
    map->weight_scales = product.weight_scales;
  }
  graph.EraseRemovedSteps();
  return Status::kOk;
}

}  // namespace kernels::graph
