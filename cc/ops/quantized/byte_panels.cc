#include "cc/ops/quantized/byte_panels.h"

#include <cstring>

#include "cc/ops/packed_weights.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"
#include "cc/xnn/integers.h"

namespace kernels::ops::quantized {
namespace {

uint8_t FlipOf(const PanelLayout& layout) { return layout.dtype == DType::kUint8 ? kSignBit : 0; }

size_t IndexOf(const PanelLayout& layout, size_t matrix, size_t row, size_t column) {
  const size_t first = matrix * layout.depth * layout.columns;
  return first +
         (layout.row_stride != 0 ? row * layout.row_stride + column : column * layout.depth + row);
}

MICRO_KERNEL void MakeSigned(const PanelLayout& layout, int8_t* panel) {
  auto* words = reinterpret_cast<uint32_t*>(panel);
  const uint32_t lowered = kSignBit * layout.depth;
  using Words = simd::Vec<uint32_t>;
  simd::Transform(kPanelWidth, words, [&](Words sums) { return sums + lowered; }, words);
  words += kPanelWidth;
  simd::Transform(
      layout.steps() * kPanelWidth, words, [](Words bytes) { return bytes ^ 0x80808080; }, words);
}

void Pack(const PanelLayout& layout, const uint8_t* values, int8_t* panels) {
  const size_t bytes = layout.panel_bytes();
  ParallelFor(layout.matrices * layout.panels(), 4 * bytes, [&](size_t begin, size_t end, size_t) {
    for (size_t i = begin; i < end; ++i) {
      const auto [column, columns] =
          gemm::PieceAt(i % layout.panels() * kPanelWidth, kPanelWidth, layout.columns);
      int8_t* panel = panels + i * bytes;
      std::memset(panel, FlipOf(layout), bytes);
      xnn::PackBytes({values + IndexOf(layout, i / layout.panels(), 0, column), FlipOf(layout) == 0,
                      layout.depth, columns, layout.row_stride},
                     kPanelWidth, kStepBytes, panel);
      if (FlipOf(layout) != 0) MakeSigned(layout, panel);
    }
  });
}

void Unpack(const CacheKey& key, const void* panels, void* values) {
  PanelLayout layout{};
  std::memcpy(&layout, key.parameters.data(), sizeof(layout));
  for (size_t i = 0; i < layout.matrices * layout.columns; ++i) {
    const size_t matrix = i / layout.columns;
    const size_t column = i % layout.columns;
    const uint8_t* first = static_cast<const uint8_t*>(panels) + layout.OffsetOf(matrix, column) +
                           kPanelStepBytes + column % kPanelWidth * kStepBytes;
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t row = 0; row < layout.depth; ++row) {
      static_cast<uint8_t*>(values)[IndexOf(layout, matrix, row, column)] =
          first[row / kStepBytes * kPanelStepBytes + row % kStepBytes] ^ FlipOf(layout);
    }
  }
}

}  // namespace

Status BytePanels::Prepare(const PanelLayout& layout, const Weights& weights,
                           ScratchLayout& scratch) {
  layout_ = layout;
  const int64_t bytes =
      SaturatingProduct(layout.matrices, layout.panels(), 1 + layout.steps(), kPanelStepBytes);
  if (!weights.are_constant() || weights.count == 0) {
    in_scratch_ = scratch.Add<int8_t>(bytes);
    return Status::kOk;
  }
  const auto& [matrices, depth, columns, row_stride, dtype] = layout;
  const CacheKey key = KeyOf("byte panels", matrices, depth, columns, row_stride, dtype);
  return cached_.Acquire(weights, key, [&](const void* values, CacheValue& value) {
    Buffer<int8_t> panels;
    RETURN_IF_ERROR(panels.Allocate(bytes));
    Pack(layout, static_cast<const uint8_t*>(values), panels.data());
    value = {.data = panels.Release(), .bytes = static_cast<size_t>(bytes), .unpack = Unpack};
    return Status::kOk;
  });
}

const int8_t* BytePanels::Get(const Arguments& arguments) const {
  if (!vary()) return cached_.get<int8_t>();
  int8_t* panels = in_scratch_.In(arguments.scratch);
  Pack(layout_, arguments.input<uint8_t>(1), panels);
  return panels;
}

}  // namespace kernels::ops::quantized
