#include "cc/graph/graph.h"

#include <utility>

namespace kernels::graph {

Status Step::SetExpression(const ops::Expression& from) {
  expression.reset(new BoxedExpression(from));
  return expression != nullptr ? Status::kOk : Status::kOutOfMemory;
}

Status Graph::CopyFrom(const Graph& source) {
  RETURN_IF_ERROR(values.Reserve(source.values.size()));
  for (const Value& value : source.values) {
    RETURN_IF_ERROR(
        values.Append({value.role, value.dtype, value.count, value.data, value.tensor}));
  }
  RETURN_IF_ERROR(steps.Reserve(source.steps.size()));
  for (const Step& step : source.steps) {
    Step copy{.action = step.action, .window = step.window};
    RETURN_IF_ERROR(copy.inputs.Assign(step.inputs));
    RETURN_IF_ERROR(copy.outputs.Assign(step.outputs));
    if (step.expression != nullptr) RETURN_IF_ERROR(copy.SetExpression(*step.expression));
    RETURN_IF_ERROR(steps.Append(std::move(copy)));
  }
  RETURN_IF_ERROR(inputs.Assign(source.inputs));
  RETURN_IF_ERROR(weights.Assign(source.weights));
  return results.Assign(source.results);
}

Status Graph::AddConstant(size_t count, ValueId& id, float*& elements) {
  Value value{Role::kConstant, DType::kFloat32, count};
  RETURN_IF_ERROR(value.storage.Allocate(value.bytes()));
  value.data = elements = reinterpret_cast<float*>(value.storage.data());
  id = static_cast<ValueId>(values.size());
  return values.Append(std::move(value));
}

void Graph::EraseRemovedSteps() {
  steps.EraseIf([](const Step& step) { return step.action == nullptr; });
}

Status Uses::Find(const Graph& graph) {
  RETURN_IF_ERROR(uses_.Assign(graph.values.size(), {}));
  for (Step& step : graph.steps) {
    for (const ValueId id : step.inputs) {
      if (std::exchange(uses_[id].last_reader, &step) != &step) ++uses_[id].readers;
    }
    for (const ValueId id : step.outputs) uses_[id].writer = &step;
  }
  for (const ValueId id : graph.results) {
    ++uses_[id].readers;
    uses_[id].last_reader = nullptr;
  }
  return Status::kOk;
}

}  // namespace kernels::graph
