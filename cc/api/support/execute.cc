#include "cc/api/support/execute.h"

#include <algorithm>
#include <array>

#include "cc/api/support/recording.h"
#include "cc/runtime/small_buffer.h"

namespace kernels::api {

Status Run(const ops::Operator* op, Tensors inputs, Tensors outputs) {
  if (op == nullptr) return Status::kOutOfMemory;
  SmallBuffer<void*, 16> pointers;
  SmallBuffer<std::byte, 16 << 10> scratch;
  RETURN_IF_ERROR(pointers.Allocate(inputs.size() + outputs.size()));
  RETURN_IF_ERROR(scratch.Allocate(op->scratch_bytes()));
  const auto data_of = [](Tensor* tensor) { return tensor != nullptr ? tensor->data : nullptr; };
  void** const written = std::ranges::transform(inputs, pointers.data(), data_of).out;
  std::ranges::transform(outputs, written, data_of);
  op->Run({{pointers.data(), inputs.size()}, {written, outputs.size()}, scratch.data()});
  return Status::kOk;
}

Status Execute(ops::OperatorPtr op, Tensors inputs, Tensors outputs,
               FunctionRef<Status(graph::Action&)> describe) {
  RETURN_IF_ERROR(Run(op.get(), inputs, outputs));
  if (graph::Action* action = RecordStep(inputs, outputs)) {
    action->op = std::move(op);
    ActiveRecorder()->Check(describe(*action));
  }
  return Status::kOk;
}

Status Execute(ops::OperatorPtr op, Tensors inputs, Tensors outputs) {
  return Execute(std::move(op), inputs, outputs, [](graph::Action&) { return Status::kOk; });
}

Status Execute(ops::OperatorPtr op, std::initializer_list<Input> inputs,
               std::initializer_list<Output> outputs) {
  std::array<Tensor*, 8> tensors;
  DCHECK(inputs.size() + outputs.size() <= tensors.size());
  Tensor** const written = std::ranges::transform(inputs, tensors.data(), &Input::handle).out;
  std::ranges::transform(outputs, written, &Output::handle);
  return Execute(std::move(op), Tensors(tensors.data(), inputs.size()),
                 Tensors(written, outputs.size()));
}

}  // namespace kernels::api
