#include "cc/ops/hand_made.h"

#include <algorithm>
#include <cmath>

#include "cc/ops/packed_weights.h"

namespace kernels::ops {

bool LooksHandMade(std::span<const float> weights, size_t taps) {
  const size_t tap_size = weights.size() / taps;
  for (size_t tap = 0; tap < taps; ++tap) {
    const auto is_zero = [](float weight) { return weight == 0; };
    if (std::ranges::all_of(weights.subspan(tap * tap_size, tap_size), is_zero)) return true;
  }
  return std::ranges::all_of(weights, [](float weight) { return weight == std::trunc(weight); }) ||
         std::ranges::all_of(weights, [](float weight) { return weight >= 0; }) ||
         std::ranges::all_of(weights, [](float weight) { return weight <= 0; });
}

Status LooksHandMade(const Weights& weights, size_t taps, bool& verdict) {
  // The note's address is the verdict.
  static bool yes;
  const auto look = [&](const void* values, CacheValue& note) {
    const bool does = LooksHandMade({static_cast<const float*>(values), weights.count}, taps);
    note = {.data = does ? &yes : nullptr, .destroy = [](void*) {}};
    return Status::kOk;
  };
  CachedPacking note;
  RETURN_IF_ERROR(note.Acquire(weights, KeyOf("hand-made", taps), look));
  verdict = note.get<bool>() != nullptr;
  return Status::kOk;
}

}  // namespace kernels::ops
