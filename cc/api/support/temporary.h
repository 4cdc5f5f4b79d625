#pragma once

#include <cstddef>

#include "cc/base/status.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/tensor.h"

namespace kernels::api {

// A tensor with no id, which carries a value from one operator of an entry point to the next.
class Temporary {
 public:
  ~Temporary() { Free(tensor_.data); }

  Status Allocate(DType dtype, size_t count) {
    tensor_ = {.dtype = dtype,
               .count = count,
               .data = kernels::Allocate(SaturatingProduct(count, SizeOf(dtype)))};
    return tensor_.data != nullptr ? Status::kOk : Status::kOutOfMemory;
  }

  Tensor* handle() { return &tensor_; }

 private:
  Tensor tensor_;
};

}  // namespace kernels::api
