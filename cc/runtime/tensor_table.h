// The one table from ids to tensors. Ids count up, so a disposed tensor's id is not soon reused.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/runtime/tensor.h"

namespace kernels {

// Adds a tensor with no data yet, or returns null when out of memory. Moves the other tensors.
Tensor* AddTensor(DType dtype, size_t count);

// Null for an unknown id.
Tensor* FindTensor(int32_t id);

// Frees the tensor's data, or leaves it to its twin.
void ReleaseData(Tensor& tensor);

// Releases the tensor's data, and frees whatever the weight cache holds that was made from it.
void RemoveTensor(Tensor& tensor);

}  // namespace kernels
