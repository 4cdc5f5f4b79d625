#include "cc/api/normalize.h"

#include <algorithm>

#include "cc/api/support/elementwise.h"
#include "cc/ops/normalize/batch_norm.h"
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
  if (out.count() > 0) ops::Softmax(logits.data(), rows, length, out.data());
  return Status::kOk;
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

  static constexpr float kZero = 0;
  static constexpr float kOne = 1;
  const ops::BatchNorm norm = {
      .x = AsOperand(x, x_shape),
      .mean = AsOperand(mean, mean_shape),
      .variance = AsOperand(variance, variance_shape),
      .offset = offset ? AsOperand(offset, offset_shape) : ops::Operand{&kZero, kFloat32},
      .scale = scale ? AsOperand(scale, scale_shape) : ops::Operand{&kOne, kFloat32},
      .epsilon = static_cast<float>(epsilon),
  };
  return ops::Normalize(norm, out.data());
}

Status LRN(Input x, Output out, Size pixels, Size depth, Size radius, Real bias, Real alpha,
           Real beta) {
  REQUIRE_TENSOR(x, kFloat32, pixels, depth);
  REQUIRE_TENSOR(out, kFloat32, pixels, depth);
  if (out.count() == 0) return Status::kOk;
  return ops::Normalize(Response(pixels, depth, radius, bias, alpha, beta), x.data(), out.data());
}

Status LRNGrad(Input x, Input y, Input dy, Output dx, Size pixels, Size depth, Size radius,
               Real bias, Real alpha, Real beta) {
  REQUIRE_TENSOR(x, kFloat32, pixels, depth);
  REQUIRE_TENSOR(y, kFloat32, pixels, depth);
  REQUIRE_TENSOR(dy, kFloat32, pixels, depth);
  REQUIRE_TENSOR(dx, kFloat32, pixels, depth);
  if (dx.count() == 0) return Status::kOk;
  return ops::Backpropagate(Response(pixels, depth, radius, bias, alpha, beta), x.data(), y.data(),
                            dy.data(), dx.data());
}

}  // namespace kernels::api
