// The element types of tensors.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kernels {

enum class DType : int32_t { kFloat32, kInt32, kBool, kString, kComplex64 };

// 0 or 1. Not `bool`: callers can write any byte, and loading such a `bool` is undefined.
using Bool = uint8_t;

struct Complex {
  float real;
  float imag;
};

template <typename T>
constexpr DType kDTypeOf = std::is_same_v<T, float>     ? DType::kFloat32
                           : std::is_same_v<T, int32_t> ? DType::kInt32
                           : std::is_same_v<T, Bool>    ? DType::kBool
                                                        : DType::kComplex64;

// Bytes per element. Strings have no place in the heap.
constexpr size_t SizeOf(DType dtype) {
  return dtype == DType::kBool ? sizeof(Bool) : dtype == DType::kComplex64 ? sizeof(Complex) : 4;
}

inline const char* NameOf(DType dtype) {
  static constexpr std::array kNames = {"float32", "int32", "bool", "string", "complex64"};
  return kNames[static_cast<size_t>(dtype)];
}

}  // namespace kernels
