#include "cc/ops/quantized/quantize.h"

#include <array>

#include "cc/simd/constant.h"
#include "cc/simd/integers.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using simd::Vec;

template <typename Byte>
MICRO_KERNEL void QuantizeRow(const RowInput* inputs, std::byte* out, size_t count) {
  // Beside this number a float has no room for a fraction, so adding it rounds, ties to even, and
  // leaves the integer in the low bits. Converting takes x86 five instructions.
  constexpr float kRounder = 0x1.8p23F;
  constexpr float kLimit = 0x1p22F;
  const Vec<float> rounder = simd::Constant<kRounder>();
  const Vec<float> low = simd::Constant<-kLimit>();
  const Vec<float> high = simd::Constant<kLimit>();
  std::array<RowInput, 3> rows = {inputs[0], inputs[1], inputs[2]};
  for (const std::byte* end = out + count; out != end; out += RowKernel::kGranule) {
    std::array<Vec<int32_t>, 4> codes;
    simd::Unroll<4>([&](size_t i) INLINE_LAMBDA {
      const auto read = [&](size_t input) INLINE_LAMBDA {
        return simd::Load(reinterpret_cast<const float*>(rows[input].data) + i * simd::kLanes);
      };
      const Vec<float> steps = simd::KeepLess(simd::KeepGreater(low, read(0) / read(1)), high);
      const Vec<int32_t> rounded =
          simd::BitCast<int32_t>(steps + rounder) - simd::BitCast<int32_t>(rounder);
      codes[i] = simd::Add(rounded, simd::BitCast<int32_t>(read(2)));
    });
    simd::StoreSaturated(reinterpret_cast<Byte*>(out), codes[0], codes[1], codes[2], codes[3]);
    for (RowInput& row : rows) row.data += RowKernel::kGranule * row.step;
  }
}

}  // namespace

const RowKernel& QuantizeKernel(DType dtype) {
  constexpr int32_t kCycles = 4;
  static constexpr RowKernel kSigned{QuantizeRow<int8_t>, DType::kInt8, kCycles, 3, "Quantize"};
  static constexpr RowKernel kUnsigned{QuantizeRow<uint8_t>, DType::kUint8, kCycles, 3, "Quantize"};
  return dtype == DType::kInt8 ? kSigned : kUnsigned;
}

}  // namespace kernels::ops
