#include "cc/ops/copy/transpose.h"

#include <array>

#include "cc/ops/copy/strided_copy.h"

namespace kernels::ops {

void Transpose(DType dtype, const void* in, Shape shape, Ints perm, void* out) {
  if (shape.count() == 0) return;
  StridedCopy copy(dtype, in, out);
  int32_t out_stride = 1;
  for (int32_t i = shape.rank() - 1; i >= 0; --i) {
    const int32_t extent = shape[perm[i]];
    if (extent == 1) continue;
    int32_t in_stride = 1;
    for (const int32_t inner : shape.subspan(perm[i] + 1)) in_stride *= inner;
    copy.AddOuterAxis(extent, in_stride, out_stride);
    out_stride *= extent;
  }
  copy.Run();
}

void TransposeMatrices(const float* in, int32_t batch, int32_t rows, int32_t columns, float* out) {
  Transpose(DType::kFloat32, in, Shape(std::array{batch, rows, columns}), std::array{0, 2, 1}, out);
}

void DepthToSpace(DType dtype, const void* in, const DepthToSpaceGeometry& geometry, void* out) {
  const auto [batch, in_h, in_w, out_depth, block, layout] = geometry;
  if (layout == Layout::kNhwc) {
    Transpose(dtype, in, Shape(std::array{batch, in_h, in_w, block, block, out_depth}),
              std::array{0, 1, 3, 2, 4, 5}, out);
  } else {
    Transpose(dtype, in, Shape(std::array{batch, block, block, out_depth, in_h, in_w}),
              std::array{0, 3, 4, 1, 5, 2}, out);
  }
}

}  // namespace kernels::ops
