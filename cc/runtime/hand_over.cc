#include "cc/runtime/hand_over.h"

#include <cstddef>

#include "cc/runtime/context.h"
#include "cc/runtime/memory.h"

namespace kernels {
namespace {

Status Unpack(Tensor& tensor) {
  if (tensor.data != nullptr) return Status::kOk;
  REQUIRE(tensor.handed_over, "tensor {} is a placeholder, which has no values", tensor.id);
  Buffer<std::byte> values;
  RETURN_IF_ERROR(values.Allocate(tensor.count, SizeOf(tensor.dtype)));
  const CacheEntry& packed = *context.cache.ReplacementOf(tensor.id);
  packed.value.unpack(packed.key, packed.value.data, values.data());
  tensor.data = values.Release();
  return Status::kOk;
}

}  // namespace

Status HandOver(Tensor& tensor) {
  if (tensor.handed_over || tensor.exposed || tensor.twin != 0) return Status::kOk;
  RETURN_IF_ERROR(RequireStorage(tensor));
  // What was packed before may not serve every shape.
  context.cache.Forget(tensor.id);
  tensor.handed_over = true;
  return Status::kOk;
}

Status RequireStorage(Tensor& tensor) {
  RETURN_IF_ERROR(Unpack(tensor));
  if (std::exchange(tensor.handed_over, false)) context.cache.EndReplacement(tensor.id);
  return Status::kOk;
}

TensorWeights::TensorWeights(int32_t id) : tensor_(context.tensors.Find(id)) {}

TensorWeights::~TensorWeights() {
  if (tensor_ == nullptr || !tensor_->handed_over || tensor_->data == nullptr) return;
  if (context.cache.ReplacementOf(tensor_->id) != nullptr) context.tensors.ReleaseData(*tensor_);
}

Weights TensorWeights::weights() {
  if (tensor_ == nullptr) return {};
  // Nothing is cached for a tensor that someone may write to unseen.
  return {tensor_->dtype, tensor_->count, tensor_->is_placeholder() ? nullptr : this,
          tensor_->exposed ? 0 : tensor_->id, tensor_->handed_over};
}

const void* TensorWeights::Values() {
  return Unpack(*tensor_) == Status::kOk ? tensor_->data : nullptr;
}

}  // namespace kernels
