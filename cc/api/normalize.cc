#include "cc/api/normalize.h"

#include <algorithm>

#include "cc/api/support/elementwise.h"
#include "cc/api/support/execute.h"
#include "cc/api/support/temporary.h"
#include "cc/ops/elementwise/binary.h"
#include "cc/ops/elementwise/known_kernels.h"
#include "cc/ops/normalize/local_response.h"
#include "cc/ops/normalize/softmax.h"

namespace kernels::api {
namespace {

using enum DType;

ops::LocalResponse Response(size_t pixels, size_t depth, size_t radius, Real bias, Real alpha,
                            Real beta) {
  return {pixels,
          depth,
          std::min(radius, depth - 1),
          static_cast<float>(bias),
          static_cast<float>(alpha),
          static_cast<float>(beta)};
}

}  // namespace

Status Softmax(Input logits, Output out, Size rows, Size length) {
  REQUIRE_TENSOR(logits, kFloat32, rows, length);
  REQUIRE_TENSOR(out, kFloat32, rows, length);
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareSoftmax(rows, length), {logits}, {out});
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
  Buffer<int32_t> dimensions;
  RETURN_IF_ERROR(dimensions.Allocate(rank));
  for (int32_t axis = 0; axis < rank; ++axis) {
    dimensions[rank - 1 - axis] =
        std::max(scales.FromInnermost(axis), variance_shape.FromInnermost(axis));
  }
  const Shape gain_shape(Ints(dimensions.data(), rank));
  Temporary gain;
  RETURN_IF_ERROR(gain.Allocate(kFloat32, gain_shape.count()));
  static constexpr ops::RowKernel kGain =
      ops::MakeRow<ops::kGain, ops::kPolynomial, float, float, float>("Gain");
  RETURN_IF_ERROR(ExecuteMap(kGain,
                             {scale ? MapInput(scale, scale_shape) : 1.0F,
                              {variance, variance_shape},
                              static_cast<float>(epsilon)},
                             gain_shape, gain.handle()));
  return ExecuteMap(ops::known::kNormalize,
                    {{x, x_shape},
                     {mean, mean_shape},
                     {gain.handle(), gain_shape},
                     offset ? MapInput(offset, offset_shape) : 0.0F},
                    x_shape, out.handle());
}

Status LRN(Input x, Output out, Size pixels, Size depth, Size radius, Real bias, Real alpha,
           Real beta) {
  REQUIRE_TENSOR(x, kFloat32, pixels, depth);
  REQUIRE_TENSOR(out, kFloat32, pixels, depth);
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareLocalResponse(Response(pixels, depth, radius, bias, alpha, beta)), {x},
                 {out});
}

Status LRNGrad(Input x, Input y, Input dy, Output dx, Size pixels, Size depth, Size radius,
               Real bias, Real alpha, Real beta) {
  REQUIRE_TENSOR(x, kFloat32, pixels, depth);
  REQUIRE_TENSOR(y, kFloat32, pixels, depth);
  REQUIRE_TENSOR(dy, kFloat32, pixels, depth);
  REQUIRE_TENSOR(dx, kFloat32, pixels, depth);
  if (dx.count() == 0) return Status::kOk;
  return Execute(
      ops::PrepareLocalResponseGradient(Response(pixels, depth, radius, bias, alpha, beta)),
      {x, y, dy}, {dx});
}

}  // namespace kernels::api
