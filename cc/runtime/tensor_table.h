// The one table from ids to tensors. Ids count up, so a disposed tensor's id is not soon reused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/base/dtype.h"
#include "cc/base/status.h"
#include "cc/runtime/tensor.h"

namespace kernels {

class TensorTable {
 public:
  // Adds a tensor with no data yet, or returns null when out of memory. Moves the other tensors.
  Tensor* Add(DType dtype, size_t count);

  // The same for one tensor at a time, within a call. It moves none, and cannot fail.
  Tensor& AddTemporary(DType dtype, size_t count);

  // Null for an unknown id.
  Tensor* Find(int32_t id) const {
    return id > 0 && !slots_.empty() && SlotOf(id).id == id ? &SlotOf(id) : nullptr;
  }

  // Frees the tensor's data, or leaves it to its twin.
  void ReleaseData(Tensor& tensor) const;

  // Releases the tensor's data, and frees whatever the weight cache holds that was made from it.
  void Remove(Tensor& tensor);

 private:
  Tensor& SlotOf(int32_t id) const { return slots_[id & (slots_.size() - 1)]; }
  Status Grow();

  // A tensor sits in the slot of its id's low bits. An id whose slot is taken is never handed out,
  // so a lookup is one comparison, and doubling the table causes no collisions.
  std::span<Tensor> slots_;
  size_t live_tensors_ = 0;
  int32_t last_id_ = 0;
};

}  // namespace kernels
