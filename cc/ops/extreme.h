#pragma once

#include <cstdint>

namespace kernels::ops {

enum class Extreme : uint8_t { kGreatest, kLeast };

}  // namespace kernels::ops
