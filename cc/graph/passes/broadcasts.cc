// The gradient of a mean is `dy * ones / n`, with as many elements as the mean had terms, and only
// as many values as `dy`. Such a step computes just those, and the maps that read it broadcast
// them.
#include <algorithm>
#include <array>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/passes/passes.h"

namespace kernels::graph {
namespace {

using Inputs = std::array<Operand, ops::Expression::kMaxOperands>;

// Finds how all operands that have several values are broadcast. False unless they agree.
bool FindCommonForm(Operands operands, Operand& form) {
  for (Operand operand : operands) {
    if (operand.count() == 1) continue;
    if (operand.is_dense()) return false;
    operand.value = kAbsent;
    operand.dtype = form.dtype;
    if (form.count() != 1 && !form.ReadsLike(operand)) return false;
    form = operand;
  }
  return true;
}

// Marks the values that something reads which is no map, or which broadcasts them further.
Status FindFixedValues(const Graph& graph, Vector<bool>& is_fixed) {
  RETURN_IF_ERROR(is_fixed.Assign(graph.values.size(), false));
  for (const ValueId id : graph.results) is_fixed[id] = true;
  for (const Step& step : graph.steps) {
    for (const Operand& input : step.inputs) {
      if (step.op != &op::kMap || !input.is_dense()) is_fixed[input.value] = true;
    }
  }
  return Status::kOk;
}

}  // namespace

Status DeferBroadcasts(Graph& graph) {
  Vector<bool> is_fixed;
  // How to read each value that has shrunk.
  Vector<Operand> forms;
  RETURN_IF_ERROR(FindFixedValues(graph, is_fixed));
  RETURN_IF_ERROR(forms.Assign(graph.values.size(), {}));
  for (Step& step : graph.steps) {
    if (step.op != &op::kMap && step.op != &op::kFill) continue;
    Inputs storage;
    const std::span<Operand> inputs(storage.data(), step.inputs.size());
    bool changes = false;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Operand& form = forms[step.input(i).value];
      changes |= form.value != kAbsent;
      inputs[i] = form.value != kAbsent ? form : step.input(i);
    }
    Operand output = step.output();
    Operand form{.dtype = output.dtype, .broadcast = output.shape};
    if (!is_fixed[output.value] && FindCommonForm(inputs, form) && form.count() < output.count()) {
      COUNT_PATH("pass/broadcasts");
      changes = true;
      form.value = output.value;
      forms[form.value] = form;
      graph.values[form.value].count = form.count();
      output.shape = form.shape;
      for (Operand& input : inputs) {
        if (input.count() == 1) input.shape = {};
        input.broadcast = form.shape;
      }
    }
    if (!changes) continue;
    Step changed = step;
    changed.inputs = inputs;
    changed.outputs = {&output, 1};
    RETURN_IF_ERROR(graph.Replace(step, changed));
  }
  return Status::kOk;
}

}  // namespace kernels::graph
