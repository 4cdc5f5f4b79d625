#include "cc/graph/graph.h"

#include <algorithm>
#include <utility>

#include "cc/graph/plan_table.h"

namespace kernels::graph {

Status Graph::CopyFrom(const Graph& source) {
  RETURN_IF_ERROR(values.Reserve(source.values.size()));
  for (const Value& value : source.values) {
    RETURN_IF_ERROR(values.Append({value.role, value.dtype, value.count, value.constant}));
  }
  RETURN_IF_ERROR(steps.Assign(source.steps));
  RETURN_IF_ERROR(inputs.Assign(source.inputs));
  RETURN_IF_ERROR(weights.Assign(source.weights));
  return results.Assign(source.results);
}

Status Graph::Append(Step step) {
  RETURN_IF_ERROR(lists.Keep(step));
  return steps.Append(step);
}

Status Graph::Replace(Step& step, Step replacement) {
  RETURN_IF_ERROR(lists.Keep(replacement));
  step = replacement;
  return Status::kOk;
}

void Graph::EraseRemovedSteps() {
  steps.EraseIf([](const Step& step) { return step.op == nullptr; });
}

Status Graph::AddValue(Role role, Operand& operand) {
  operand.value = static_cast<ValueId>(values.size());
  return values.Append({role, operand.dtype, operand.count()});
}

Status Graph::Fold(const Step& step, bool& is_new) {
  Vector<Constant> constants;
  RETURN_IF_ERROR(constants.Reserve(step.inputs.size()));
  for (const Operand& input : step.inputs) RETURN_IF_ERROR(constants.Append(ConstantOf(input)));
  Constant first;
  RETURN_IF_ERROR(plans.constants().OfStep(step, constants, first, is_new));
  for (size_t i = 0; i < step.outputs.size(); ++i) {
    Value& value = values[step.output(i).value];
    value.role = Role::kConstant;
    value.constant = first.Part(i);
  }
  return Status::kOk;
}

bool Graph::HasStaleConstant() const {
  return std::ranges::any_of(values, [](const Value& value) { return value.constant.is_stale(); });
}

bool Graph::Equals(const Graph& other) const {
  const auto same_value = [](const Value& a, const Value& b) {
    return a.role == b.role && a.dtype == b.dtype && a.count == b.count && a.constant == b.constant;
  };
  // Values are numbered in the order in which steps meet them, so their outputs agree too.
  const auto same_step = [](const Step& a, const Step& b) {
    return a.DoesSameAs(b) &&
           std::ranges::equal(a.inputs, b.inputs, {}, &Operand::value, &Operand::value);
  };
  return std::ranges::equal(values, other.values, same_value) &&
         std::ranges::equal(steps, other.steps, same_step) &&
         std::ranges::equal(inputs, other.inputs) && std::ranges::equal(weights, other.weights) &&
         std::ranges::equal(results, other.results);
}

int64_t Graph::bytes() const {
  return values.bytes() + steps.bytes() + inputs.bytes() + weights.bytes() + results.bytes() +
         lists.bytes();
}

Status Uses::Find(const Graph& graph) {
  RETURN_IF_ERROR(uses_.Assign(graph.values.size(), {}));
  for (Step& step : graph.steps) {
    for (const Operand& input : step.inputs) {
      Use& use = uses_[input.value];
      if (std::exchange(use.last_reader, &step) != &step) ++use.readers;
    }
    for (const Operand& output : step.outputs) uses_[output.value].writer = &step;
  }
  for (const ValueId id : graph.results) {
    ++uses_[id].readers;
    uses_[id].last_reader = nullptr;
  }
  return Status::kOk;
}

Step* Uses::Writer(ValueId id) const {
  // A value that was added since has none.
  Step* writer = static_cast<size_t>(id) < uses_.size() ? uses_[id].writer : nullptr;
  return writer != nullptr && writer->op != nullptr ? writer : nullptr;
}

}  // namespace kernels::graph
