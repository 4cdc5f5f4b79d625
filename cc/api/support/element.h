// A real argument as one element of a tensor.
#pragma once

#include <cstdint>

#include "cc/api/support/arguments.h"

namespace kernels::api {

// The bytes of the element. An int32 drops the fraction, takes NaN and the infinities as 0, and
// refuses what it cannot hold.
Status ToElement(const char* name, Real value, DType dtype, uint64_t& bits);

}  // namespace kernels::api
