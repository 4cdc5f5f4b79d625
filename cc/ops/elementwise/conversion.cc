#include "cc/ops/elementwise/conversion.h"

#include <bit>
#include <cmath>

#include "cc/ops/elementwise/cast.h"
#include "cc/ops/elementwise/known_kernels.h"
#include "cc/simd/half.h"

namespace kernels::ops {
namespace {

using enum DType;

// Without unrolling, which for so many loops would cost more in size than it gains.
constexpr int32_t kCycles = 2 * kCheap;

template <auto kOp>
const RowKernel* DirectKernel(DType from) {
  static constexpr std::array kKernels = {
      MakeRow<kOp, kCycles, float>("Cast"), MakeRow<kOp, kCycles, int32_t>("Cast"),
      MakeRow<kOp, kCycles, Bool>("Cast"), MakeRow<kOp, kCycles, Complex>("Cast")};
  return &kKernels[from == kComplex64 ? 3 : static_cast<size_t>(from)];
}

const RowKernel* DirectKernel(DType from, DType to) {
  if (to == kFloat32) return from == kInt32 ? &known::kFromInt32 : DirectKernel<kToFloat32>(from);
  if (to == kInt32) return DirectKernel<kToInt32>(from);
  return to == kBool ? DirectKernel<kToBool>(from) : DirectKernel<kToComplex64>(from);
}

// Towards zero and modulo 2^64, with 0 for NaN and infinities.
[[gnu::noinline]] int64_t WrapToInt64(double x) {
  const double low_part = std::abs(x - std::trunc(x * 0x1p-64) * 0x1p64);
  const uint64_t size = std::isnan(low_part) ? 0 : static_cast<uint64_t>(low_part);
  return static_cast<int64_t>(x < 0 ? -size : size);
}

template <typename From, typename To>
MICRO_KERNEL void ConvertRow(const RowInput* inputs, std::byte* out, size_t count) {
  auto [from, step] = inputs[0];
  To* to = reinterpret_cast<To*>(out);
#pragma nounroll
  for (const To* end = to + count; to != end; to += simd::kLanes, from += simd::kLanes * step) {
    const simd::Vec<From> x = simd::Load(reinterpret_cast<const From*>(from));
    if constexpr (std::is_same_v<From, Half>) {
      simd::Store(to, simd::FromHalves(x));
    } else if constexpr (std::is_same_v<To, Half>) {
      simd::Store(to, simd::ToHalves(x));
    } else if constexpr (std::is_same_v<From, float>) {
      simd::Store(to, EachLane(WrapToInt64, x));
    } else {
      simd::Store(to, simd::Convert<To>(x));
    }
  }
}

template <typename From, typename To>
constexpr RowKernel Conversion(DType to) {
  return {ConvertRow<From, To>, to, kCycles, 1, "Cast"};
}

template <typename From, typename To>
constexpr RowKernel kConversion = Conversion<From, To>(kDTypeOf<To>);
constexpr RowKernel kToInt8 = Conversion<int32_t, uint8_t>(kInt8);
constexpr RowKernel kToUint8 = Conversion<int32_t, uint8_t>(kUint8);

// The dtype that does the work of `dtype` in a cast to or from `other`.
DType StandInFor(DType dtype, DType other) {
  if (dtype == kInt8 || dtype == kUint8) return kInt32;
  if (dtype == kFloat16) return kFloat32;
  if (dtype != kInt64) return dtype;
  // Not for bool either: a multiple of 2^32 is true.
  return other == kInt32 || other == kInt8 || other == kUint8 ? kInt32 : kFloat32;
}

const RowKernel* ToStandIn(DType from, DType stand_in) {
  if (from == kInt8) return &kConversion<int8_t, int32_t>;
  if (from == kUint8) return &kConversion<uint8_t, int32_t>;
  if (from == kFloat16) return &kConversion<Half, float>;
  if (from != kInt64) return nullptr;
  return stand_in == kInt32 ? &kConversion<int64_t, int32_t> : &kConversion<int64_t, float>;
}

const RowKernel* FromStandIn(DType stand_in, DType to) {
  if (to == kInt8) return &kToInt8;
  if (to == kUint8) return &kToUint8;
  if (to == kFloat16) return &kConversion<float, Half>;
  if (to != kInt64) return nullptr;
  return stand_in == kInt32 ? &kConversion<int32_t, int64_t> : &kConversion<float, int64_t>;
}

// Rounding to float32 first could make a tie of what was none. So an inexact value goes to the odd
// one of its two neighbours there, which is never a tie for float16.
Half RoundToHalf(double value) {
  const auto nearest = static_cast<float>(value);
  auto bits = std::bit_cast<uint32_t>(nearest);
  if (nearest != value) bits = (bits - (std::abs(nearest) > std::abs(value) ? 1 : 0)) | 1;
  return simd::ToHalves(std::bit_cast<float>(bits))[0];
}

}  // namespace

std::array<const RowKernel*, 3> CastKernels(DType from, DType to) {
  const DType source = StandInFor(from, to);
  const DType target = StandInFor(to, from);
  if (source == from && target == to) return {DirectKernel(from, to)};
  if (from == to) return {};
  return {ToStandIn(from, source), source != target ? DirectKernel(source, target) : nullptr,
          FromStandIn(target, to)};
}

uint64_t CastNumber(double value, DType dtype) {
  if (dtype == kBool) return value != 0 ? 1 : 0;
  if (dtype == kFloat16) return RoundToHalf(value);
  // A complex number's imaginary part is 0.
  if (dtype == kFloat32 || dtype == kComplex64) {
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  return WrapToInt64(value) & (UINT64_MAX >> (64 - 8 * SizeOf(dtype)));
}

}  // namespace kernels::ops
