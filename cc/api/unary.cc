#include "cc/api/unary.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cc/api/support/elementwise.h"
#include "cc/api/support/execute.h"
#include "cc/graph/formula.h"
#include "cc/ops/elementwise/binary.h"
#include "cc/ops/elementwise/cast.h"
#include "cc/ops/elementwise/conversion.h"
#include "cc/ops/elementwise/unary.h"
#include "cc/simd/math.h"
#include "cc/simd/trigonometry.h"

namespace kernels::api {
namespace {

using ops::kCheap, ops::kPolynomial, ops::MakeRow;

template <Name kName, auto kOp, int32_t kCycles, typename... T>
constexpr Rows kRows = {{kDTypeOf<T>...}, {MakeRow<kOp, kCycles, T>(kName.text)...}};

// `attributes` are numbers of the dtype of `x`.
template <typename... Attributes>
[[gnu::noinline]] Status Apply(const Rows& rows, Input x, Output out, Attributes... attributes) {
  RETURN_IF_ERROR(x.RequireDType(rows.dtypes));
  const ops::RowKernel& kernel = rows.For(x.dtype());
  const auto size_of_x = static_cast<int32_t>(x.count());
  REQUIRE_TENSOR(out, kernel.out_dtype, size_of_x);
  const Shape shape(Ints(&size_of_x, 1));
  return ExecuteMap(kernel, {x.As(shape), graph::Operand::Number(attributes)...}, out.As(shape));
}

int32_t Saturate(double value) {
  using Limits = std::numeric_limits<int32_t>;
  return static_cast<int32_t>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

}  // namespace

// Takes the functor, its cost, and the types that it accepts.
#define UNARY(Op, ...) \
  Status Op(Input x, Output out) { return Apply(kRows<#Op, __VA_ARGS__>, x, out); }

UNARY(Abs, ops::kAbs, kCheap, float, int32_t);
UNARY(Neg, ops::kNeg, kCheap, float, int32_t);
UNARY(Square, ops::kSquare, kCheap, float, int32_t);
UNARY(Relu, ops::kRelu, kCheap, float, int32_t);
UNARY(Relu6, ops::kRelu6, kCheap, float, int32_t);
UNARY(Ceil, ops::kCeil, kCheap, float);
UNARY(Floor, simd::Floor, kCheap, float);
UNARY(Round, simd::Round, kCheap, float);
UNARY(Sign, ops::kSign, kCheap, float);
UNARY(Reciprocal, ops::kReciprocal, kCheap, float);
UNARY(Sqrt, simd::Sqrt, kCheap, float);
UNARY(Rsqrt, ops::kRsqrt, kPolynomial, float);
UNARY(Exp, simd::Exp, kPolynomial, float);
UNARY(Expm1, simd::Expm1, kPolynomial, float);
UNARY(Log, simd::Log, kPolynomial, float);
UNARY(Log1p, simd::Log1p, kPolynomial, float);
UNARY(Elu, simd::Elu, kPolynomial, float);
UNARY(Sigmoid, simd::Sigmoid, kPolynomial, float);
UNARY(Softplus, simd::Softplus, kPolynomial, float);
UNARY(Selu, ops::kSelu, kPolynomial, float);
UNARY(Tanh, simd::Tanh, kPolynomial, float);
UNARY(Erf, simd::Erf, kPolynomial, float);
UNARY(Sin, simd::Sin, kPolynomial, float);
UNARY(Cos, simd::Cos, kPolynomial, float);
UNARY(Tan, simd::Tan, kPolynomial, float);
UNARY(Asin, simd::Asin, kPolynomial, float);
UNARY(Acos, simd::Acos, kPolynomial, float);
UNARY(Atan, simd::Atan, kPolynomial, float);
UNARY(Sinh, simd::Sinh, kPolynomial, float);
UNARY(Cosh, simd::Cosh, kPolynomial, float);
UNARY(Asinh, simd::Asinh, kPolynomial, float);
UNARY(Acosh, simd::Acosh, kPolynomial, float);
UNARY(Atanh, simd::Atanh, kPolynomial, float);
UNARY(IsFinite, ops::kIsFinite, kCheap, float);
UNARY(IsInf, ops::kIsInf, kCheap, float);
UNARY(IsNan, ops::kIsNan, kCheap, float);
UNARY(LogicalNot, ops::kLogicalNot, kCheap, Bool);
UNARY(Real_, ops::kToFloat32, kCheap, Complex);
UNARY(Imag, ops::kImag, kCheap, Complex);
UNARY(ComplexAbs, ops::kComplexAbs, kPolynomial, Complex);

Status Cast(Input x, Output out) {
  const auto size_of_x = static_cast<int32_t>(x.count());
  REQUIRE_TENSOR(out, out.dtype(), size_of_x);
  const Shape shape(Ints(&size_of_x, 1));
  const graph::Operand result = out.As(shape);
  graph::FormulaBuilder formula;
  const auto given = formula.Read(x.As(shape), shape);
  for (const ops::RowKernel* kernel : ops::CastKernels(x.dtype(), out.dtype())) {
    if (kernel != nullptr) formula.Apply(*kernel, {formula.result()});
  }
  if (formula.result() == given) return Execute(op::kCopy(), {x.As(shape)}, {result});
  return Execute(formula.Finish(op::kMap(), {&result, 1}));
}

Status LeakyRelu(Input x, Output out, Real alpha) {
  static constexpr Rows kLeaky = {{DType::kFloat32},
                                  {MakeRow<ops::kPrelu, kCheap, float, float>("LeakyRelu")}};
  return Apply(kLeaky, x, out, static_cast<float>(alpha));
}

Status Step(Input x, Output out, Real alpha) {
  static constexpr Rows kSteps = {{DType::kFloat32},
                                  {MakeRow<ops::kStep, kCheap, float, float>("Step")}};
  return Apply(kSteps, x, out, static_cast<float>(alpha));
}

Status ClipByValue(Input x, Output out, Real clip_min, Real clip_max) {
  static constexpr Rows kClips = {
      {DType::kFloat32, DType::kInt32},
      {MakeRow<ops::kClip, kCheap, float, float, float>("ClipByValue"),
       MakeRow<ops::kClip, kCheap, int32_t, int32_t, int32_t>("ClipByValue")}};
  REQUIRE(clip_min <= clip_max, "clip_min must be a number no greater than clip_max");
  if (x.dtype() == DType::kInt32) {
    return Apply(kClips, x, out, Saturate(clip_min), Saturate(clip_max));
  }
  return Apply(kClips, x, out, static_cast<float>(clip_min), static_cast<float>(clip_max));
}

Status CheckRange(Input x, Output out, Real low, Real high) {
  const auto size_of_x = static_cast<int32_t>(x.count());
  RETURN_IF_ERROR(x.RequireDType(DType::kFloat32));
  REQUIRE_TENSOR(out, DType::kFloat32, size_of_x);
  return Execute(op::kCheckRange({low, high}), {x.As({size_of_x})}, {out.As({size_of_x})});
}

}  // namespace kernels::api
