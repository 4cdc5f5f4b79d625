#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/base/dtype.h"

namespace kernels {

// A buffer in the heap. It has no shape: each call says how to read it, so a reshape is free.
struct Tensor {
  // It has no storage, and serves only to build a plan.
  bool is_placeholder() const { return data == nullptr && !handed_over; }

  int32_t id = 0;
  DType dtype = DType::kFloat32;
  size_t count = 0;
  void* data = nullptr;
  // The id of another tensor that has the same data, or 0. The last of the two frees that.
  int32_t twin = 0;
  // Someone holds a writable view of it, so nothing made from its values may be kept.
  bool exposed = false;
  // See hand_over.h.
  bool handed_over = false;
  // How often its values have changed.
  uint32_t writes = 0;
  // The last call that took it as an argument, which shows up an output that aliases another.
  uint64_t last_call = 0;
};

using Tensors = std::span<Tensor* const>;

}  // namespace kernels
