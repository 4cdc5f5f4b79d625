// The types of value that dilation and erosion work on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "cc/base/dtype.h"
#include "cc/ops/extreme.h"
#include "cc/simd/bytes.h"

namespace kernels::ops {

template <typename T>
constexpr T kLowest = std::numeric_limits<T>::lowest();
template <typename T>
constexpr T kHighest = std::numeric_limits<T>::max();

// What costs are counted in, whatever the build.
constexpr size_t kVectorBytes = 16;

// Returns `body(T{})`, for the type that holds the values of `dtype`.
template <typename Body>
ALWAYS_INLINE auto WithValueType(DType dtype, const Body& body) {
  if (dtype == DType::kFloat32) return body(float{});
  return dtype == DType::kInt32 ? body(int32_t{}) : body(simd::Byte{});
}

}  // namespace kernels::ops
