#include "cc/api/matmul.h"

#include <algorithm>

#include "cc/api/support/product.h"
#include "cc/ops/gemm/matmul.h"

namespace kernels::api {
namespace {

Status Validate(Input a, Input b, Output out, DType dtype, const MatMulGeometry& geometry) {
  const auto& [a_batch, b_batch, out_batch, rows, depth, columns, transpose_a, transpose_b] =
      geometry;
  REQUIRE_TENSOR(a, dtype, a_batch, rows, depth);
  REQUIRE_TENSOR(b, dtype, b_batch, depth, columns);
  REQUIRE_TENSOR(out, dtype, out_batch, rows, columns);
  REQUIRE(a_batch.BroadcastsTo(out_batch) && b_batch.BroadcastsTo(out_batch),
          "a_batch is {} and b_batch is {}, which do not broadcast to out_batch {}", a_batch,
          b_batch, out_batch);
  return Status::kOk;
}

ops::MatMul Plain(const MatMulGeometry& geometry, Output out) {
  // The batches of an empty output may multiply to anything.
  if (out.count() == 0) return {};
  return {
      .dtype = out.dtype(),
      .rows = static_cast<size_t>(geometry.rows),
      .depth = static_cast<size_t>(geometry.depth),
      .columns = static_cast<size_t>(geometry.columns),
      .transpose_a = geometry.transpose_a,
      .transpose_b = geometry.transpose_b,
      .batches = LoopNest<2>::Broadcast(geometry.out_batch, {geometry.a_batch, geometry.b_batch}),
      .a_matrices = static_cast<size_t>(geometry.a_batch.count()),
      .b_matrices = static_cast<size_t>(geometry.b_batch.count()),
  };
}

Status Multiply(const MatMulGeometry& geometry, const ProductTensors& tensors,
                const ops::Fusion& fusion, Output out) {
  const ops::MatMul matmul = Plain(geometry, out);
  const auto prepare = [matmul](size_t, const Window&, Weights b, const ops::Fusion& fusion) {
    return ops::PrepareMatMul(matmul, b, fusion);
  };
  return ExecuteProduct(
      {.channels = matmul.columns, .weight_stride = matmul.transpose_b ? matmul.depth : 1}, prepare,
      tensors, fusion, out);
}

}  // namespace

Status BatchMatMul(Input a, Input b, Output out, const MatMulGeometry& geometry) {
  RETURN_IF_ERROR(a.RequireDType({DType::kFloat32, DType::kInt32}));
  RETURN_IF_ERROR(Validate(a, b, out, a.dtype(), geometry));
  return Multiply(geometry, {a, b}, {}, out);
}

Status _FusedMatMul(Input a, Input b, OptionalInput bias, OptionalInput slopes, Output out,
                    const MatMulGeometry& geometry, const FusionAttributes& fusion) {
  RETURN_IF_ERROR(Validate(a, b, out, DType::kFloat32, geometry));
  const size_t rank = geometry.out_batch.size() + 2;
  Buffer<int32_t> out_shape;
  RETURN_IF_ERROR(out_shape.Allocate(rank));
  std::ranges::copy(geometry.out_batch, out_shape.data());
  out_shape[rank - 2] = geometry.rows;
  out_shape[rank - 1] = geometry.columns;
  ops::Fusion checked;
  RETURN_IF_ERROR(ReadFusion(bias, slopes, fusion, Shape({out_shape.data(), rank}), checked));
  return Multiply(geometry, {a, b, bias, slopes}, checked, out);
}

}  // namespace kernels::api
