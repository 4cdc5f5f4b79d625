#pragma once

#include <cstddef>

#include "cc/base/function_ref.h"
#include "cc/runtime/parallel.h"

namespace kernels {

// A ParallelFor whose body returns a bool. Returns whether any of those was true.
bool ParallelAny(size_t count, Cost cost_per_item,
                 FunctionRef<bool(size_t begin, size_t end, size_t thread)> body);

}  // namespace kernels
