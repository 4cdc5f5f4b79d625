#include "cc/runtime/tensor_table.h"

#include <algorithm>
#include <limits>

#include "cc/runtime/context.h"
#include "cc/runtime/memory.h"

namespace kernels {

Status TensorTable::Grow() {
  constexpr size_t kInitialSlots = 1024;
  const size_t capacity = std::max(kInitialSlots, 2 * slots_.size());
  Buffer<Tensor> grown;
  RETURN_IF_ERROR(grown.Allocate(capacity));
  std::fill_n(grown.data(), capacity, Tensor{});
  const std::span<Tensor> old = std::exchange(slots_, {grown.Release(), capacity});
  for (const Tensor& tensor : old) {
    if (tensor.id != 0) SlotOf(tensor.id) = tensor;
  }
  Free(old.data());
  return Status::kOk;
}

Tensor* TensorTable::Add(DType dtype, size_t count) {
  if (2 * live_tensors_ >= slots_.size() && Grow() != Status::kOk) return nullptr;
  return &AddTemporary(dtype, count);
}

// A call has tensors, so there are slots, and about half of them are free.
Tensor& TensorTable::AddTemporary(DType dtype, size_t count) {
  do {
    last_id_ = last_id_ == std::numeric_limits<int32_t>::max() ? 1 : last_id_ + 1;
  } while (SlotOf(last_id_).id != 0);
  ++live_tensors_;
  return SlotOf(last_id_) = {.id = last_id_, .dtype = dtype, .count = count};
}

void TensorTable::ReleaseData(Tensor& tensor) const {
  void* data = std::exchange(tensor.data, nullptr);
  Tensor* twin = Find(std::exchange(tensor.twin, 0));
  if (twin == nullptr) return Free(data);
  twin->twin = 0;
}

void TensorTable::Remove(Tensor& tensor) {
  context.cache.Forget(tensor.id);
  ReleaseData(tensor);
  tensor = {};
  --live_tensors_;
}

}  // namespace kernels
