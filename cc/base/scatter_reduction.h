#pragma once

#include <cstdint>

namespace kernels {

// How an update combines with the element that it is sent to.
enum class ScatterReduction : int32_t { kAdd, kMul, kMax, kMin };

}  // namespace kernels
