#include "cc/ops/gemm/zeros.h"

#include <algorithm>
#include <array>

#include "cc/simd/compress.h"
#include "cc/simd/loops.h"

namespace kernels::ops::gemm {

using simd::kLanes;
using simd::Unroll;
using Floats = simd::Vec<float>;

MICRO_KERNEL size_t CountZeros(const float* values, size_t count) {
  simd::Mask zeros = 0;
  simd::ForEachVector(count, [&](size_t i, size_t lanes) INLINE_LAMBDA {
    zeros -= simd::LoadFirst(values + i, lanes, 1) == 0;
  });
  return zeros[0] + zeros[1] + zeros[2] + zeros[3];
}

MICRO_KERNEL bool AllFinite(const float* values, size_t count) {
  simd::Mask others = 0;
  simd::ForEachVector(count, [&](size_t i, size_t lanes) INLINE_LAMBDA {
    others |= simd::LoadFirst(values + i, lanes) * 0 != 0;
  });
  return !simd::AnyLane(others);
}

CompressedTile::CompressedTile(size_t depth, size_t columns, float* workspace)
    : rows_(workspace),
      offsets_(reinterpret_cast<uint32_t*>(workspace + kTileRows * Stride(depth))),
      stride_(Stride(depth)),
      // A step takes a little longer, and compressing it as long as multiplying a few columns.
      zeros_needed_(0.14F + 8 / static_cast<float>(columns)) {}

bool CompressedTile::Compress(const IndirectMatrix& left, size_t first_row) {
  // One row tells cheaply of most tiles that have no zeros, and a few steps of the rest.
  constexpr size_t kSampleSteps = 48;
  const float* const* rows = left.pointers + first_row;
  const size_t sample = std::min(left.length, kSampleSteps);
  const auto enough = [&](size_t zeros) { return zeros >= zeros_needed_ * sample; };
  if (!enough(CountZeros(rows[0], sample))) return false;
  steps_ = 0;
  Append(rows, {0, sample}, 0);
  if (!enough(sample - steps_)) return false;

  Append(rows, {sample, left.length - sample}, sample);
  for (size_t i = 1; i < left.segments; ++i) {
    Append(rows + i * left.stride, {0, left.length}, i * left.length);
  }
  for (size_t i = 0; i < kTileRows; ++i) simd::Store(rows_ + i * stride_ + steps_, 0);
  simd::Store(offsets_ + steps_, 0);
  steps_ = RoundUp(std::max<size_t>(steps_, 1), kStepMultiple);
  was_used_ = true;
  return true;
}

MICRO_KERNEL void CompressedTile::Append(const float* const* rows, Interval steps,
                                         size_t first_step) {
  using Offsets = simd::Vec<uint32_t>;
  constexpr uint32_t kRowBytes = kPanelWidth * sizeof(float);
  std::array<const float*, kTileRows> from;
  Unroll<kTileRows>([&](auto i) INLINE_LAMBDA { from[i] = rows[i] + steps.first; });
  Offsets offsets = (first_step + Offsets{0, 1, 2, 3}) * kRowBytes;
  Offsets advance = kLanes * kRowBytes;
  Floats zero = 0;
  // V8 would build these anew at each step.
  simd::ComputeNow(advance);
  simd::ComputeNow(zero);
  const size_t stride = stride_;
  float* to = rows_ + steps_;
  simd::ForEachVector(steps.count, [&](size_t k, size_t lanes) INLINE_LAMBDA {
    std::array<Floats, kTileRows> values;
    simd::Mask bits = 0;
    Unroll<kTileRows>([&](auto i) INLINE_LAMBDA {
      values[i] = simd::LoadFirst(from[i] + k, lanes);
      bits |= simd::BitCast<int32_t>(values[i]);
    });
    // The bits of zeros of either sign combine to a zero, and those of any other values do not.
    const simd::ChosenLanes chosen(simd::BitCast<float>(bits) != zero);
    simd::Cursor<float> row(to, 0, stride);
    Unroll<kTileRows>(
        [&](auto i) INLINE_LAMBDA { simd::Store(row.Next(), chosen.Compress<float>(values[i])); });
    simd::Store(reinterpret_cast<uint32_t*>(row.Next()), chosen.Compress<uint32_t>(offsets));
    to += chosen.count();
    offsets += advance;
  });
  steps_ = to - rows_;
}

}  // namespace kernels::ops::gemm
