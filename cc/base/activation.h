#pragma once

#include <cstdint>

namespace kernels {

// What a fused kernel applies after its bias.
enum class Activation : int32_t { kLinear, kRelu, kRelu6, kPrelu, kLeakyRelu, kSigmoid, kElu };

}  // namespace kernels
