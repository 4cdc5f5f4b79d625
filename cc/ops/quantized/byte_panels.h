// The weights of an integer product, as its tiles read them. A panel has kPanelWidth columns: first
// the negated sum of each as an int32, and then signed bytes, kStepBytes of each column in turn. So
// a step is two vectors, as it is for floats.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/ops/gemm/packing.h"
#include "cc/ops/operator.h"
#include "cc/runtime/weight_cache.h"

namespace kernels::ops::quantized {

using gemm::kPanelWidth;

constexpr size_t kStepBytes = 4;
constexpr size_t kPanelStepBytes = kPanelWidth * kStepBytes;

// Flipping it turns a uint8 into the int8 that is 128 less, and back.
constexpr uint8_t kSignBit = 0x80;

struct PanelLayout {
  size_t steps() const { return DivideRoundingUp(depth, kStepBytes); }
  size_t panel_bytes() const { return (1 + steps()) * kPanelStepBytes; }
  size_t panels() const { return DivideRoundingUp(columns, kPanelWidth); }

  // `column` starts a panel.
  size_t OffsetOf(size_t matrix, size_t column) const {
    return (matrix * panels() + column / kPanelWidth) * panel_bytes();
  }

  // They lie one after another in their tensor.
  size_t matrices;
  size_t depth;
  size_t columns;
  // 0 where each column is contiguous.
  size_t row_stride;
  DType dtype;
};

class BytePanels {
 public:
  // Constant weights are packed here, and shared through the cache.
  Status Prepare(const PanelLayout& layout, const Weights& weights, ScratchLayout& scratch);

  bool vary() const { return cached_.get<int8_t>() == nullptr; }

  // Others are packed here, from the operator's second input.
  const int8_t* Get(const Arguments& arguments) const;

 private:
  PanelLayout layout_;
  CachedPacking cached_;
  ScratchArray<int8_t> in_scratch_;
};

}  // namespace kernels::ops::quantized
