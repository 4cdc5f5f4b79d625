// People who write a filter down expect whole numbers to stay whole, a sum of positive terms to be
// positive, and a tap of zero to have no effect. So such a filter is neither transformed nor
// scaled.
#pragma once

#include <cstddef>
#include <span>

#include "cc/base/status.h"
#include "cc/runtime/weights.h"

namespace kernels::ops {

// `weights` has those of each of `taps` together. A trained filter is told from a few values.
bool LooksHandMade(std::span<const float> weights, size_t taps);

// The same for constant weights, which are looked at only once.
Status LooksHandMade(const Weights& weights, size_t taps, bool& verdict);

}  // namespace kernels::ops
