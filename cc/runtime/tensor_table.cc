#include "cc/runtime/tensor_table.h"

#include <algorithm>
#include <limits>
#include <span>

#include "cc/runtime/memory.h"
#include "cc/runtime/weight_cache.h"

namespace kernels {
namespace {

constexpr size_t kInitialSlots = 1024;

// A tensor sits in the slot of its id's low bits. An id whose slot is taken is never handed out,
// so a lookup is one comparison, and doubling the table causes no collisions.
std::span<Tensor> slots;
size_t live_tensors = 0;
int32_t last_id = 0;

Tensor& SlotOf(int32_t id) { return slots[id & (slots.size() - 1)]; }

Status Grow() {
  const size_t capacity = std::max(kInitialSlots, 2 * slots.size());
  Buffer<Tensor> grown;
  RETURN_IF_ERROR(grown.Allocate(capacity));
  std::fill_n(grown.data(), capacity, Tensor{});
  const std::span<Tensor> old = std::exchange(slots, {grown.Release(), capacity});
  for (const Tensor& tensor : old) {
    if (tensor.id != 0) SlotOf(tensor.id) = tensor;
  }
  Free(old.data());
  return Status::kOk;
}

}  // namespace

Tensor* AddTensor(DType dtype, size_t count) {
  if (2 * live_tensors >= slots.size() && Grow() != Status::kOk) return nullptr;
  do {
    last_id = last_id == std::numeric_limits<int32_t>::max() ? 1 : last_id + 1;
  } while (SlotOf(last_id).id != 0);
  ++live_tensors;
  return &(SlotOf(last_id) = {.id = last_id, .dtype = dtype, .count = count});
}

Tensor* FindTensor(int32_t id) {
  if (id <= 0 || slots.empty()) return nullptr;
  Tensor& tensor = SlotOf(id);
  return tensor.id == id ? &tensor : nullptr;
}

void ReleaseData(Tensor& tensor) {
  void* data = std::exchange(tensor.data, nullptr);
  Tensor* twin = FindTensor(std::exchange(tensor.twin, 0));
  if (twin == nullptr) return Free(data);
  twin->twin = 0;
}

void RemoveTensor(Tensor& tensor) {
  ForgetPackedWeights(tensor.id);
  ReleaseData(tensor);
  tensor = {};
  --live_tensors;
}

}  // namespace kernels
