#include "cc/graph/step_store.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace kernels::graph {

// Chunks grow with the store, so that neither a lone step nor a long graph wastes much.
Status StepStore::Reserve(int64_t bytes) {
  constexpr int64_t kLargeChunk = 64 << 10;
  if (bytes <= std::ssize(free_)) return Status::kOk;
  const int64_t size = std::max(bytes, std::min(bytes_, kLargeChunk));
  Buffer<std::byte> chunk;
  RETURN_IF_ERROR(chunk.Allocate(size));
  RETURN_IF_ERROR(chunks_.Append(std::move(chunk)));
  free_ = {chunks_.back().data(), static_cast<size_t>(size)};
  bytes_ += size;
  return Status::kOk;
}

template <typename T>
std::span<T> StepStore::Copy(std::span<const T> items) {
  static_assert(alignof(T) == alignof(int32_t));
  T* copy = reinterpret_cast<T*>(free_.data());
  free_ = free_.subspan(items.size_bytes());
  // The lists are too short to repay a call of the host's memcpy.
  for (size_t i = 0; i < items.size(); ++i) std::construct_at(copy + i, items[i]);
  return {copy, items.size()};
}

Status StepStore::Keep(Step& step, std::span<Operand>& operands) {
  int64_t bytes = step.list.size_bytes() + step.formula.size_bytes();
  for (const Operands list : {step.inputs, step.outputs}) {
    for (const Operand& operand : list) {
      bytes += sizeof(Operand) + operand.shape.size_bytes() + operand.broadcast.size_bytes();
    }
  }
  RETURN_IF_ERROR(Reserve(bytes));
  const std::span<Operand> inputs = Copy(step.inputs);
  step.inputs = inputs;
  step.outputs = Copy(step.outputs);
  step.list = Copy(step.list);
  step.formula = Copy(step.formula);
  operands = {inputs.data(), inputs.size() + step.outputs.size()};
  for (Operand& operand : operands) {
    operand.shape = Shape(Copy<int32_t>(operand.shape));
    operand.broadcast = Shape(Copy<int32_t>(operand.broadcast));
  }
  return Status::kOk;
}

Status StepStore::Keep(Step& step) {
  std::span<Operand> operands;
  return Keep(step, operands);
}

}  // namespace kernels::graph
