// Integer arithmetic for sizes and indices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace kernels {

// Integer arguments of entry points. Their ranges are checked before the entry point runs.
using Int = int32_t;
using Size = int32_t;      // At least 0.
using Positive = int32_t;  // At least 1.

// The most elements that a tensor holds, so that any index into one fits an int32_t.
constexpr int64_t kMaxCount = std::numeric_limits<int32_t>::max();

// A product of sizes that sticks at a value beyond any tensor or heap instead of wrapping round.
template <typename... Factors>
constexpr int64_t SaturatingProduct(int64_t product, Factors... factors) {
  constexpr int64_t kLimit = int64_t{1} << 48;
  // Compared as doubles, since WebAssembly checks a 64-bit product for overflow by a library call.
  ((product = static_cast<double>(product) * static_cast<double>(factors) >= kLimit
                  ? kLimit
                  : static_cast<int64_t>(static_cast<uint64_t>(product) *
                                         static_cast<uint64_t>(factors))),
   ...);
  return product;
}

// For a non-negative `value`.
template <typename T>
constexpr T DivideRoundingUp(T value, std::type_identity_t<T> divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

template <typename T>
constexpr T RoundUp(T value, std::type_identity_t<T> multiple) {
  return DivideRoundingUp(value, multiple) * multiple;
}

// The indices from `begin` up to, and without, `end`.
struct Range {
  int32_t begin;
  int32_t end;

  constexpr int32_t size() const { return end - begin; }
  constexpr bool empty() const { return end <= begin; }
  constexpr bool contains(int32_t index) const { return begin <= index && index < end; }
};

// One of `parts` nearly equal ranges that cover [0, count).
constexpr Range Share(int32_t count, int64_t part, int64_t parts) {
  return {static_cast<int32_t>(count * part / parts),
          static_cast<int32_t>(count * (part + 1) / parts)};
}

}  // namespace kernels
