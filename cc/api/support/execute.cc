#include "cc/api/support/execute.h"

#include "cc/graph/plan_table.h"
#include "cc/graph/run_once.h"
#include "cc/runtime/context.h"
#include "cc/runtime/hand_over.h"

namespace kernels::api {
namespace {

Status RunEagerly(const graph::Step& step) {
  const auto locate = [](size_t, const graph::Operand& operand, void*& address) {
    Tensor& tensor = *context.tensors.Find(operand.value);
    RETURN_IF_ERROR(RequireStorage(tensor));
    address = tensor.data;
    return Status::kOk;
  };
  TensorWeights weights(step.op->has_weights ? step.input(graph::Step::kWeights).value : 0);
  return graph::RunOnce(step, weights.weights(), locate);
}

}  // namespace

Status Execute(const graph::Step& step) {
  graph::Recorder* recorder = graph::plans.recorder();
  if (!graph::plans.is_building()) RETURN_IF_ERROR(RunEagerly(step));
  if (recorder != nullptr) recorder->Append(step);
  return Status::kOk;
}

Status Execute(graph::Step step, std::initializer_list<graph::Operand> inputs,
               std::initializer_list<graph::Operand> outputs) {
  step.inputs = inputs;
  step.outputs = outputs;
  return Execute(step);
}

}  // namespace kernels::api
