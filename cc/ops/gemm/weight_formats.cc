#include "cc/ops/gemm/weight_formats.h"

#include <algorithm>
#include <array>

#include "cc/base/check.h"
#include "cc/ops/gemm/zeros.h"
#include "cc/simd/half.h"
#include "cc/simd/loops.h"

namespace kernels::ops::gemm {
namespace {

bool AreFiniteFloats(const void* values, size_t count) {
  return AllFinite(static_cast<const float*>(values), count);
}

MICRO_KERNEL bool AreFiniteHalves(const void* values, size_t count) {
  simd::Mask others = 0;
  simd::ForEachVector(count, [&](size_t i, size_t lanes) INLINE_LAMBDA {
    others |= ~simd::AreFinite(simd::LoadFirst(static_cast<const Half*>(values) + i, lanes));
  });
  return !simd::AnyLane(others);
}

void PackFloats(const void* tensor, const MatrixView& view, size_t first_row,
                const PackedLayout& layout, void* packed) {
  Pack(static_cast<const float*>(tensor), view, first_row, layout, static_cast<float*>(packed));
}

template <typename T>
void PackAs(const void* tensor, const MatrixView& view, size_t first_row,
            const PackedLayout& layout, void* packed) {
  PackElements(sizeof(T), tensor, view, first_row, layout, packed);
}

template <typename T>
void UnpackAs(const void* packed, const PackedLayout& layout, const MatrixView& view,
              size_t first_row, void* tensor) {
  UnpackElements(sizeof(T), packed, layout, view, first_row, tensor);
}

MICRO_KERNEL void WidenHalves(const void* packed, size_t count, float* block) {
  simd::Transform(count, block, simd::FromHalves, static_cast<const Half*>(packed));
}

constexpr auto kFormats = std::to_array<WeightFormat>({
    {.dtype = DType::kFloat32,
     .element_bytes = sizeof(float),
     .all_finite = AreFiniteFloats,
     .pack = PackFloats,
     .unpack = UnpackAs<float>,
     .widen = nullptr,
     .multiply = MultiplyBlock},
    {.dtype = DType::kFloat16,
     .element_bytes = sizeof(Half),
     .all_finite = AreFiniteHalves,
     .pack = PackAs<Half>,
     .unpack = UnpackAs<Half>,
     .widen = WidenHalves,
     .multiply = MultiplyBlock},
});

}  // namespace

const WeightFormat& FormatOf(DType dtype) {
  const auto format = std::ranges::find(kFormats, dtype, &WeightFormat::dtype);
  DCHECK(format != kFormats.end());
  return *format;
}

}  // namespace kernels::ops::gemm
