#include "cc/ops/copy/transpose.h"

#include <array>

#include "cc/base/loop_nest.h"
#include "cc/ops/copy/strided_copy.h"

namespace kernels::ops {
namespace {

int32_t StrideOf(Shape shape, int32_t axis) {
  int32_t stride = 1;
  for (const int32_t inner : shape.subspan(axis + 1)) stride *= inner;
  return stride;
}

CopyLayout Transposing(DType dtype, Shape shape, Ints perm) {
  DCHECK(perm.size() == shape.size());
  CopyLayout layout(dtype);
  if (shape.count() == 0) {
    layout.AddOuterAxis(0, 0, 0);
    return layout;
  }
  int32_t out_stride = 1;
  for (int32_t i = shape.rank() - 1; i >= 0; --i) {
    const int32_t extent = shape[perm[i]];
    if (extent == 1) continue;
    layout.AddOuterAxis(extent, StrideOf(shape, perm[i]), out_stride);
    out_stride *= extent;
  }
  return layout;
}

}  // namespace

OperatorPtr PrepareTranspose(DType dtype, Shape shape, Ints perm) {
  return PrepareCopy(Transposing(dtype, shape, perm));
}

std::optional<Transposition> AsTransposition(Shape shape, Ints perm) {
  LoopNest<1> nest;
  for (int32_t i = shape.rank() - 1; i >= 0; --i) {
    if (shape[perm[i]] > 1) nest.AddOuterAxis(shape[perm[i]], {StrideOf(shape, perm[i])});
  }
  if (nest.rank() < 2 || nest.rank() > 3) return std::nullopt;
  const auto& [rows, row_stride] = nest.axis(0);
  const auto& [columns, column_stride] = nest.axis(1);
  if (row_stride[0] != columns || column_stride[0] != 1) return std::nullopt;
  return Transposition{nest.rank() == 3 ? nest.axis(2).extent : 1, rows, columns};
}

void TransposeMatrices(const float* in, int32_t batch, int32_t rows, int32_t columns, float* out) {
  const std::array shape{batch, rows, columns};
  StridedCopy(Transposing(DType::kFloat32, Shape(shape), std::array{0, 2, 1})).Run(in, out);
}

OperatorPtr PrepareDepthToSpace(DType dtype, const DepthToSpaceGeometry& geometry) {
  const auto [batch, in_h, in_w, out_depth, block, layout] = geometry;
  if (layout == Layout::kNhwc) {
    return PrepareTranspose(dtype, Shape(std::array{batch, in_h, in_w, block, block, out_depth}),
                            std::array{0, 1, 3, 2, 4, 5});
  }
  return PrepareTranspose(dtype, Shape(std::array{batch, block, block, out_depth, in_h, in_w}),
                          std::array{0, 3, 4, 1, 5, 2});
}

}  // namespace kernels::ops
