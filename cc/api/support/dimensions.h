#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/function_ref.h"
#include "cc/base/shape.h"
#include "cc/runtime/small_buffer.h"

namespace kernels::api {

// A shape or a list that an entry point works out. It may be of any length.
class Dimensions {
 public:
  Status Generate(size_t length, FunctionRef<int32_t(size_t index)> entry_at);
  Status Join(Ints outer, Ints inner);

  Shape shape() const { return shape_; }

 private:
  SmallBuffer<int32_t, 32> storage_;
  Shape shape_;
};

}  // namespace kernels::api
