// A real argument as one element of a tensor.
#pragma once

#include <cstdint>

#include "cc/api/support/arguments.h"

namespace kernels::api {

// A float32 is the real part of `complex`.
union Element {
  Complex complex;
  int32_t integer;
  Bool boolean;
};

// An int32 drops the fraction, takes NaN and the infinities as 0, and refuses what it cannot hold.
Status ToElement(const char* name, Real value, DType dtype, Element& element);

}  // namespace kernels::api
