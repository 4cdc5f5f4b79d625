#pragma once

#include <cstdint>

#include "cc/ops/dilation/dilation.h"

namespace kernels::ops {

// A filter is flat if its taps all have the same weights, its level, but for those that can never
// win: taps of -infinity or NaN in every channel. Returns the level, and sets one cell for each tap
// to whether it has it. Returns null for any other filter.
const void* FindFlatElement(const Dilation& dilation, const void* filter, uint8_t* cells);

}  // namespace kernels::ops
