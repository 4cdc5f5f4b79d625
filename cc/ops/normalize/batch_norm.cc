#include "cc/ops/normalize/batch_norm.h"

#include <algorithm>

#include "cc/ops/elementwise/row.h"
#include "cc/runtime/memory.h"
#include "cc/simd/math.h"

namespace kernels::ops {
namespace {

constexpr auto kGain = [](Floats scale, Floats variance, Floats epsilon) {
  return scale / simd::Sqrt(variance + epsilon);
};

// Folding the mean into the offset would lose the digits of data that is far from zero.
constexpr auto kNormalize = [](Floats x, Floats mean, Floats gain, Floats offset) {
  return simd::MulAdd(x - mean, gain, offset);
};

}  // namespace

Status Normalize(const BatchNorm& norm, float* out) {
  const int32_t rank = norm.x.shape.rank();
  Buffer<int32_t> dimensions;
  RETURN_IF_ERROR(dimensions.Allocate(rank));
  for (int32_t axis = 0; axis < rank; ++axis) {
    dimensions[rank - 1 - axis] =
        std::max(norm.scale.shape.FromInnermost(axis), norm.variance.shape.FromInnermost(axis));
  }
  const Shape gain_shape(Ints(dimensions.data(), rank));
  Buffer<float> gains;
  RETURN_IF_ERROR(gains.Allocate(gain_shape.count()));

  Map(kRow<kGain, kPolynomial, float, float, Attribute<float>>,
      {norm.scale, norm.variance, {&norm.epsilon, DType::kFloat32}}, gain_shape, gains.data());
  Map(kRow<kNormalize, kCheap, float, float, float, float>,
      {norm.x, norm.mean, {gains.data(), DType::kFloat32, gain_shape}, norm.offset}, norm.x.shape,
      out);
  return Status::kOk;
}

}  // namespace kernels::ops
