#include "cc/api/normalize.h"

#include <algorithm>
#include <array>

#include "cc/api/support/dimensions.h"
#include "cc/api/support/elementwise.h"
#include "cc/api/support/execute.h"
#include "cc/api/support/temporary.h"
#include "cc/ops/elementwise/known_kernels.h"

namespace kernels::api {
namespace {

using enum DType;

using graph::Operand;

op::LocalResponse Response(Size depth, Size radius, Real bias, Real alpha, Real beta) {
  return {std::min(radius, depth - 1), static_cast<float>(bias), static_cast<float>(alpha),
          static_cast<float>(beta)};
}

}  // namespace

Status Softmax(Input logits, Output out, Size rows, Size length) {
  REQUIRE_TENSOR(logits, kFloat32, rows, length);
  REQUIRE_TENSOR(out, kFloat32, rows, length);
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kSoftmax(), {logits.As({rows, length})}, {out.As({rows, length})});
}

Status FusedBatchNorm(Input x, Input mean, Input variance, OptionalInput offset,
                      OptionalInput scale, Output out, Shape x_shape, Shape mean_shape,
                      Shape variance_shape, Shape offset_shape, Shape scale_shape, Real epsilon) {
  REQUIRE_TENSOR(x, kFloat32, x_shape);
  REQUIRE_TENSOR(out, kFloat32, x_shape);
  REQUIRE_BROADCAST(mean, kFloat32, mean_shape, x_shape);
  REQUIRE_BROADCAST(variance, kFloat32, variance_shape, x_shape);
  if (offset) REQUIRE_BROADCAST(offset, kFloat32, offset_shape, x_shape);
  if (scale) REQUIRE_BROADCAST(scale, kFloat32, scale_shape, x_shape);
  if (out.count() == 0) return Status::kOk;

  // The gains are worked out first, once for each value of the scale and variance.
  const int32_t rank = x_shape.rank();
  const Shape scales = scale ? scale_shape : Shape();
  Dimensions gains;
  RETURN_IF_ERROR(gains.Generate(rank, [&](int32_t axis) {
    return std::max(scales.FromInnermost(rank - 1 - axis),
                    variance_shape.FromInnermost(rank - 1 - axis));
  }));
  const Temporary gain(kFloat32, gains.shape().count());
  RETURN_IF_ERROR(gain.Allocate());
  RETURN_IF_ERROR(
      ExecuteMap(ops::known::kGain,
                 {scale ? scale.As(scale_shape) : Operand::Number(1.0F),
                  variance.As(variance_shape), Operand::Number(static_cast<float>(epsilon))},
                 gain.As(gains.shape())));
  return ExecuteMap(ops::known::kNormalize,
                    {x.As(x_shape), mean.As(mean_shape), gain.As(gains.shape()),
                     offset ? offset.As(offset_shape) : Operand::Number(0.0F)},
                    out.As(x_shape));
}

Status LRN(Input x, Output out, Size pixels, Size depth, Size radius, Real bias, Real alpha,
           Real beta) {
  REQUIRE_TENSOR(x, kFloat32, pixels, depth);
  REQUIRE_TENSOR(out, kFloat32, pixels, depth);
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kLocalResponse(Response(depth, radius, bias, alpha, beta)),
                 {x.As({pixels, depth})}, {out.As({pixels, depth})});
}

Status LRNGrad(Input x, Input y, Input dy, Output dx, Size pixels, Size depth, Size radius,
               Real bias, Real alpha, Real beta) {
  REQUIRE_TENSOR(x, kFloat32, pixels, depth);
  REQUIRE_TENSOR(y, kFloat32, pixels, depth);
  REQUIRE_TENSOR(dy, kFloat32, pixels, depth);
  REQUIRE_TENSOR(dx, kFloat32, pixels, depth);
  if (dx.count() == 0) return Status::kOk;
  const std::array dimensions = {pixels, depth};
  const Shape shape(dimensions);
  return Execute(op::kLocalResponseGradient(Response(depth, radius, bias, alpha, beta)),
                 {x.As(shape), y.As(shape), dy.As(shape)}, {dx.As(shape)});
}

}  // namespace kernels::api
