#include "cc/ops/gemm/packed_operand.h"

#include <cstring>

#include "cc/base/check.h"
#include "cc/ops/gemm/sparse.h"
#include "cc/ops/gemm/weight_formats.h"
#include "cc/ops/gemm/zeros.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops::gemm {
namespace {

// What decides how weights are packed. It holds for every shape, and is noted in the cache.
struct Census : HeapObject {
  // Zeros are looked for only in float32.
  size_t nonzeros;
  bool is_finite;
  bool is_bfloat;
};

// Null when out of memory.
const Census* TakeCensus(const Weights& weights, CachedPacking& note) {
  // Constants that have the same bytes share their entries, whatever their dtypes.
  const CacheKey key{"census", {static_cast<int32_t>(weights.dtype)}};
  static_cast<void>(note.Acquire(weights, key, [&](const void* values, CacheValue& value) {
    const size_t floats = weights.dtype == DType::kFloat32 ? weights.count : 0;
    value.data = new Census{
        .nonzeros = weights.count - CountZeros(static_cast<const float*>(values), floats),
        .is_finite = FormatOf(weights.dtype).all_finite(values, weights.count),
        .is_bfloat = floats > 0 && AreBfloats(static_cast<const float*>(values), floats)};
    return value.data != nullptr ? Status::kOk : Status::kOutOfMemory;
  }));
  return note.get<Census>();
}

CacheKey KeyFor(const char* format, const OperandLayout& layout) {
  CacheKey key{format, {}};
  static_assert(sizeof(layout) <= sizeof(key.parameters));
  std::memcpy(key.parameters.data(), &layout, sizeof(layout));
  return key;
}

OperandLayout LayoutIn(const CacheKey& key) {
  OperandLayout layout{};
  std::memcpy(static_cast<void*>(&layout), key.parameters.data(), sizeof(layout));
  return layout;
}

// Calls `visit(matrix, steps, columns)` in parallel, for blocks that cover the operand.
void ForEachBlock(const OperandLayout& layout,
                  FunctionRef<void(size_t, Interval, Interval)> visit) {
  // Rows of this width are read as whole cache lines.
  constexpr size_t kWidth = 16 * kPanelWidth;
  const auto [depth, columns, panel_columns] = layout.whole;
  const size_t across = DivideRoundingUp(columns, kWidth);
  const size_t down = DivideRoundingUp(depth, layout.block_depth);
  const Cost block_cost = SaturatingProduct(layout.block_depth, std::min(kWidth, columns));
  ParallelFor(layout.matrices * down * across, block_cost, [&](size_t begin, size_t end, size_t) {
    for (size_t block = begin; block < end; ++block) {
      visit(block / across / down,
            PieceAt(block / across % down * layout.block_depth, layout.block_depth, depth),
            PieceAt(block % across * kWidth, kWidth, columns));
    }
  });
}

void PackPanels(const OperandLayout& layout, const void* values, std::byte* panels) {
  const WeightFormat& format = *layout.format;
  const size_t size = format.element_bytes;
  ForEachBlock(layout, [&](size_t matrix, Interval steps, Interval columns) {
    format.pack(values, layout.ViewOf(matrix, columns), steps.first,
                layout.LayoutOf(steps.count).Columns(columns),
                panels + layout.OffsetOfBlock(matrix, steps, columns) * size);
  });
}

void UnpackPanels(const CacheKey& key, const void* panels, void* values) {
  const OperandLayout layout = LayoutIn(key);
  const WeightFormat& format = *layout.format;
  const size_t size = format.element_bytes;
  ForEachBlock(layout, [&](size_t matrix, Interval steps, Interval columns) {
    format.unpack(
        static_cast<const std::byte*>(panels) + layout.OffsetOfBlock(matrix, steps, columns) * size,
        layout.LayoutOf(steps.count).Columns(columns), layout.ViewOf(matrix, columns), steps.first,
        values);
  });
}

void UnpackSparseForm(const CacheKey& key, const void* packed, void* values) {
  const OperandLayout layout = LayoutIn(key);
  UnpackSparse(packed, layout.view, layout.whole.depth, layout.whole.columns,
               static_cast<float*>(values));
}

}  // namespace

void PackedOperand::Prepare(OperandLayout& given, const Weights& weights, size_t rows) {
  const size_t depth = given.whole.depth;
  const size_t columns = given.whole.columns;
  DCHECK(given.matrices * depth * columns == weights.count);
  CachedPacking note;
  const Census* census = TakeCensus(weights, note);
  if (census == nullptr) return;
  is_finite_ = census->is_finite;

  OperandLayout layout = given;
  // Widening costs a product of many rows a little, which only weights that are held once repay.
  if (census->is_bfloat && weights.handed_over && Allows(Path::kBfloatWeights))
    layout.format = &kBfloatFormat;
  const int64_t bytes = SaturatingProduct(layout.matrices, depth, layout.LayoutOf(1).size(),
                                          layout.format->element_bytes);
  const auto pack_sparse = [&](const void* values, CacheValue& value) {
    if (weights.handed_over) value.unpack = UnpackSparseForm;
    return PackSparse(static_cast<const float*>(values), layout.view, depth, columns,
                      census->nonzeros, /*keeps_signs=*/weights.handed_over, value);
  };
  const auto pack_panels = [&](const void* values, CacheValue& value) {
    Buffer<std::byte> panels;
    RETURN_IF_ERROR(panels.Allocate(bytes));
    PackPanels(layout, values, panels.data());
    value = {.data = panels.Release(), .bytes = static_cast<size_t>(bytes), .unpack = UnpackPanels};
    return Status::kOk;
  };
  const bool is_sparse = IsBuilt(Path::kSparseWeights) && weights.dtype == DType::kFloat32 &&
                         layout.matrices == 1 && SparsePays(rows, depth, columns, census->nonzeros);
  CachedPacking& form = is_sparse ? sparse_ : panels_;
  const CacheKey key = KeyFor(is_sparse ? "sparse" : "panels", layout);
  if (!form.Find(weights, key) && (weights.handed_over || CacheHasRoomFor(bytes))) {
    static_cast<void>(is_sparse ? form.Acquire(weights, key, pack_sparse)
                                : form.Acquire(weights, key, pack_panels));
  }
  if (panels() != nullptr) given = layout;
}

}  // namespace kernels::ops::gemm
