#pragma once

#include <cstddef>
#include <span>

#include "cc/base/dtype.h"

namespace kernels::ops {

// Adds one or more float32 or int32 arrays of `count` elements, in order.
void AddN(std::span<const void* const> inputs, DType dtype, size_t count, void* out);

}  // namespace kernels::ops
