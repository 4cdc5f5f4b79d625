#include "cc/graph/run_once.h"

#include "cc/runtime/small_buffer.h"

namespace kernels::graph {

Status Check(const Step& step, const ops::Arguments& arguments) {
  if (step.op->check == nullptr) return Status::kOk;
  if (step.caller != nullptr) SetCurrentCall(step.caller);
  return step.op->check(step, arguments.input<int32_t>(step.op->indices));
}

Status RunOnce(const Step& step, const Weights& weights,
               FunctionRef<Status(size_t, const Operand&, void*&)> locate) {
  const ops::OperatorPtr op = step.op->prepare(step, weights);
  if (op == nullptr) return Status::kOutOfMemory;
  const size_t inputs = step.inputs.size();
  const size_t outputs = step.outputs.size();
  SmallBuffer<void*, 16> addresses;
  SmallBuffer<std::byte, 16 << 10> scratch;
  RETURN_IF_ERROR(addresses.Allocate(inputs + outputs));
  RETURN_IF_ERROR(scratch.Allocate(op->scratch_bytes()));
  for (size_t i = 0; i < inputs + outputs; ++i) {
    const Operand& operand = i < inputs ? step.input(i) : step.output(i - inputs);
    addresses.data()[i] = nullptr;
    if (operand.value == kAbsent || (i == Step::kWeights && !op->ReadsWeights())) continue;
    RETURN_IF_ERROR(locate(i, operand, addresses.data()[i]));
  }
  const ops::Arguments arguments{
      {addresses.data(), inputs}, {addresses.data() + inputs, outputs}, scratch.data()};
  RETURN_IF_ERROR(Check(step, arguments));
  op->Run(arguments);
  return Status::kOk;
}

}  // namespace kernels::graph
