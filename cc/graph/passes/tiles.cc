#include <algorithm>
#include <array>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/passes/passes.h"
#include "cc/ops/copy/slice.h"

namespace kernels::graph {
namespace {

// Whether it takes all of its input as it is, and repeats some axes that have one element.
bool Broadcasts(const Step* step) {
  if (step == nullptr || step->op != &op::kSlice) return false;
  const Operand& source = step->input();
  for (int32_t axis = 0; axis < source.shape.rank(); ++axis) {
    const ops::AxisSlice slice = ops::AxisSlice::At(step->list, axis);
    if (!slice.TakesAllOf(source.shape[axis]) || (slice.size > 1 && slice.repeats != 1))
      return false;
  }
  return step->output().count() > source.count();
}

}  // namespace

// A tile that nothing reads any more is left for DropDeadSteps.
Status BroadcastTiles(Graph& graph) {
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (Step& step : graph.steps) {
    for (size_t i = 0; step.op == &op::kMap && i < step.inputs.size(); ++i) {
      const Step* tile = uses.Writer(step.input(i).value);
      if (!Broadcasts(tile) || !step.input(i).is_dense()) continue;
      COUNT_PATH("pass/tiles");
      std::array<Operand, ops::Expression::kMaxOperands> inputs;
      std::ranges::copy(step.inputs, inputs.begin());
      inputs[i] = tile->input();
      inputs[i].broadcast = tile->output().shape;
      Step map = step;
      map.inputs = {inputs.data(), step.inputs.size()};
      RETURN_IF_ERROR(graph.Replace(step, map));
    }
  }
  return Status::kOk;
}

}  // namespace kernels::graph
