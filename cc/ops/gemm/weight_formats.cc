#include "cc/ops/gemm/weight_formats.h"

#include <algorithm>
#include <array>
#include <bit>

#include "cc/base/check.h"
#include "cc/ops/gemm/single_row.h"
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

using simd::Bfloat;

MICRO_KERNEL void WidenBfloats(const void* packed, size_t count, float* block) {
  const auto* from = static_cast<const Bfloat*>(packed);
  size_t i = 0;
  for (; i + kPanelWidth <= count; i += kPanelWidth) {
    const auto [first, second] = simd::LoadPair(from + i);
    simd::Store(block + i, first);
    simd::Store(block + i + simd::kLanes, second);
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) block[i] = std::bit_cast<float>(static_cast<uint32_t>(from[i]) << 16);
}

MICRO_KERNEL void NarrowToBfloats(const float* block, size_t count, Bfloat* to) {
  size_t i = 0;
  for (; i + kPanelWidth <= count; i += kPanelWidth) {
    simd::StorePair(to + i, simd::Load(block + i), simd::Load(block + i + simd::kLanes));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) to[i] = static_cast<Bfloat>(std::bit_cast<uint32_t>(block[i]) >> 16);
}

// Calls `visit(column, row, layout, offset, floats)` for short stretches of each panel and each
// contiguous column, with room for that stretch in float32.
void ForEachStretch(const PackedLayout& layout,
                    FunctionRef<void(size_t, size_t, const PackedLayout&, size_t, float*)> visit) {
  constexpr size_t kRows = 128;
  std::array<float, kRows * kPanelWidth> floats;
  for (size_t row = 0; row < layout.depth; row += kRows) {
    for (size_t column = 0; column < layout.columns;) {
      const size_t width = column < layout.panel_columns ? kPanelWidth : 1;
      PackedLayout stretch = layout.Columns(PieceAt(column, width, layout.columns));
      stretch.depth = std::min(kRows, layout.depth - row);
      visit(column, row, stretch, column * layout.depth + row * width, floats.data());
      column += width;
    }
  }
}

void PackBfloats(const void* tensor, const MatrixView& view, size_t first_row,
                 const PackedLayout& layout, void* packed) {
  ForEachStretch(layout, [&](size_t column, size_t row, const PackedLayout& stretch, size_t offset,
                             float* floats) {
    PackFloats(tensor, view.FromColumn(column), first_row + row, stretch, floats);
    NarrowToBfloats(floats, stretch.size(), static_cast<Bfloat*>(packed) + offset);
  });
}

void UnpackBfloats(const void* packed, const PackedLayout& layout, const MatrixView& view,
                   size_t first_row, void* tensor) {
  ForEachStretch(layout, [&](size_t column, size_t row, const PackedLayout& stretch, size_t offset,
                             float* floats) {
    WidenBfloats(static_cast<const Bfloat*>(packed) + offset, stretch.size(), floats);
    UnpackAs<float>(floats, stretch, view.FromColumn(column), first_row + row, tensor);
  });
}

constexpr auto kFormats = std::to_array<WeightFormat>({
    {.dtype = DType::kFloat32,
     .element_bytes = sizeof(float),
     .all_finite = AreFiniteFloats,
     .pack = PackFloats,
     .unpack = UnpackAs<float>,
     .widen = nullptr,
     .multiply = MultiplyBlock,
     .multiply_row = MultiplyRow<float>},
    {.dtype = DType::kFloat16,
     .element_bytes = sizeof(Half),
     .all_finite = AreFiniteHalves,
     .pack = PackAs<Half>,
     .unpack = UnpackAs<Half>,
     .widen = WidenHalves,
     .multiply = MultiplyBlock,
     .multiply_row = MultiplyRow<Half>},
});

}  // namespace

constexpr WeightFormat kBfloatFormat = {.dtype = DType::kFloat32,
                                        .element_bytes = sizeof(Bfloat),
                                        .all_finite = AreFiniteFloats,
                                        .pack = PackBfloats,
                                        .unpack = UnpackBfloats,
                                        .widen = WidenBfloats,
                                        .multiply = MultiplyBlock,
                                        .multiply_row = MultiplyRow<Bfloat>};

MICRO_KERNEL bool AreBfloats(const float* values, size_t count) {
  // Other weights show themselves within the first stretch.
  constexpr size_t kStretch = 1024;
  for (size_t first = 0; first < count; first += kStretch) {
    simd::Mask bits = 0;
    simd::ForEachVector(
        std::min(kStretch, count - first), [&](size_t i, size_t lanes) INLINE_LAMBDA {
          bits |= simd::BitCast<int32_t>(simd::LoadFirst(values + first + i, lanes));
        });
    if (simd::AnyLane(bits & 0xffff)) return false;
  }
  return true;
}

const WeightFormat& FormatOf(DType dtype) {
  const auto format = std::ranges::find(kFormats, dtype, &WeightFormat::dtype);
  DCHECK(format != kFormats.end());
  return *format;
}

}  // namespace kernels::ops::gemm
