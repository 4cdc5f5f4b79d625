// The element types of tensors.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace kernels {

// Callers pass these by number, so a new one goes at the end.
enum class DType : int32_t {
  kFloat32,
  kInt32,
  kBool,
  kString,
  kComplex64,
  kInt8,
  kUint8,
  kFloat16,
  kInt64,
};

// 0 or 1. Not `bool`: callers can write any byte, and loading such a `bool` is undefined.
using Bool = uint8_t;

// The bits of a float16. WebAssembly has no arithmetic on them.
using Half = uint16_t;

struct Complex {
  float real;
  float imag;
};

// kUint8 has no type of its own, since uint8_t stands for Bool.
template <typename T>
constexpr DType kDTypeOf = [] {
  if (std::is_same_v<T, float>) return DType::kFloat32;
  if (std::is_same_v<T, int32_t>) return DType::kInt32;
  if (std::is_same_v<T, Bool>) return DType::kBool;
  if (std::is_same_v<T, Complex>) return DType::kComplex64;
  if (std::is_same_v<T, int8_t>) return DType::kInt8;
  if (std::is_same_v<T, Half>) return DType::kFloat16;
  if (std::is_same_v<T, int64_t>) return DType::kInt64;
  __builtin_unreachable();  // So any other type fails to compile.
}();

struct DTypeTraits {
  const char* name;
  size_t bytes;
};

// In the order of DType. Strings have no place in the heap.
inline constexpr auto kDTypes = std::to_array<DTypeTraits>({
    {"float32", sizeof(float)},
    {"int32", sizeof(int32_t)},
    {"bool", sizeof(Bool)},
    {"string", 0},
    {"complex64", sizeof(Complex)},
    {"int8", sizeof(int8_t)},
    {"uint8", sizeof(uint8_t)},
    {"float16", sizeof(Half)},
    {"int64", sizeof(int64_t)},
});

// Bytes per element.
constexpr size_t SizeOf(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].bytes; }

constexpr const char* NameOf(DType dtype) { return kDTypes[static_cast<size_t>(dtype)].name; }

}  // namespace kernels
