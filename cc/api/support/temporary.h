#pragma once

#include <cstddef>

#include "cc/api/support/arguments.h"

namespace kernels::api {

// A tensor that carries a value from one step of an entry point to the next.
class Temporary : public TensorArgument {
 public:
  Temporary(DType dtype, size_t count);
  Temporary(const Temporary&) = delete;
  ~Temporary();

  Status Allocate() const;
};

}  // namespace kernels::api
