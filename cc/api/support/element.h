// A real argument as one element of a tensor.
#pragma once

#include <cstdint>

#include "cc/api/support/arguments.h"

namespace kernels::api {

// The bytes of the element. An integer dtype refuses what it cannot hold, but int32 first drops the
// fraction, and takes NaN and the infinities as 0.
Status ToElement(const char* name, Real value, DType dtype, uint64_t& bits);

// Refuses a value that int8, uint8 or int64 cannot hold exactly.
Status RequireExact(const char* name, Real value, DType dtype);

}  // namespace kernels::api
