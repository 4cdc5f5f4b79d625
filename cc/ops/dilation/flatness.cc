#include "cc/ops/dilation/flatness.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <span>

namespace kernels::ops {
namespace {

bool CanWin(float weight) { return weight > -std::numeric_limits<float>::infinity(); }

bool IsMinusZero(float weight) {
  return std::bit_cast<uint32_t>(weight) == std::bit_cast<uint32_t>(-0.0F);
}

}  // namespace

const void* FindFlatElement(const Dilation& dilation, const void* filter, uint8_t* cells) {
  const size_t tap_bytes = dilation.depth * SizeOf(dilation.dtype);
  const auto floats = [&](const void* tap) {
    return std::span(static_cast<const float*>(tap), dilation.depth);
  };
  const void* level = nullptr;
  bool is_box = true;
  for (size_t i = 0; i < static_cast<size_t>(dilation.taps()); ++i) {
    const void* tap = static_cast<const std::byte*>(filter) + i * tap_bytes;
    cells[i] = dilation.dtype != DType::kFloat32 || std::ranges::any_of(floats(tap), CanWin);
    if (cells[i] == 0) {
      is_box = false;
    } else if (level == nullptr) {
      level = tap;
    } else if (std::memcmp(level, tap, tap_bytes) != 0) {
      return nullptr;
    }
  }
  // Only a level of -0 lets zeros of both signs compete. The first in row-major order must then
  // win, and chords keep to that order only in a box.
  const bool needs_order =
      !is_box && level != nullptr && std::ranges::any_of(floats(level), IsMinusZero);
  return needs_order ? nullptr : level;
}

}  // namespace kernels::ops
