#include "cc/api/matmul.h"

#include <array>

#include "cc/api/support/dimensions.h"
#include "cc/api/support/execute.h"

namespace kernels::api {
namespace {

Status Validate(Input a, Input b, Output out, DType dtype, const MatMulGeometry& geometry) {
  const auto& [a_batch, b_batch, out_batch, rows, depth, columns, transpose_a, transpose_b] =
      geometry;
  REQUIRE_TENSOR(a, dtype, a_batch, rows, depth);
  REQUIRE_TENSOR(b, DTypeFor(b, dtype), b_batch, depth, columns);
  REQUIRE_TENSOR(out, dtype, out_batch, rows, columns);
  REQUIRE(a_batch.BroadcastsTo(out_batch) && b_batch.BroadcastsTo(out_batch),
          "a_batch is {} and b_batch is {}, which do not broadcast to out_batch {}", a_batch,
          b_batch, out_batch);
  return Status::kOk;
}

Status Multiply(Input a, Input b, const Fusion& fusion, Output out,
                const MatMulGeometry& geometry) {
  const auto& [a_batch, b_batch, out_batch, rows, depth, columns, transpose_a, transpose_b] =
      geometry;
  Dimensions of_a;
  Dimensions of_b;
  Dimensions of_out;
  RETURN_IF_ERROR(
      of_a.Join(a_batch, transpose_a ? std::array{depth, rows} : std::array{rows, depth}));
  RETURN_IF_ERROR(
      of_b.Join(b_batch, transpose_b ? std::array{columns, depth} : std::array{depth, columns}));
  RETURN_IF_ERROR(of_out.Join(out_batch, std::array{rows, columns}));
  return ExecuteProduct(op::kMatMul({transpose_a, transpose_b}), a.As(of_a.shape()),
                        b.As(of_b.shape()), fusion, out.As(of_out.shape()));
}

}  // namespace

Status BatchMatMul(Input a, Input b, Output out, const MatMulGeometry& geometry) {
  RETURN_IF_ERROR(a.RequireDType({DType::kFloat32, DType::kInt32}));
  RETURN_IF_ERROR(Validate(a, b, out, a.dtype(), geometry));
  return Multiply(a, b, {}, out, geometry);
}

Status _FusedMatMul(Input a, Input b, OptionalInput bias, OptionalInput slopes, Output out,
                    const MatMulGeometry& geometry, const FusionAttributes& fusion) {
  RETURN_IF_ERROR(Validate(a, b, out, DType::kFloat32, geometry));
  return Multiply(a, b, {bias, slopes, fusion}, out, geometry);
}

}  // namespace kernels::api
