#include "cc/api/binary.h"

#include <algorithm>

#include "cc/api/support/elementwise.h"
#include "cc/api/support/execute.h"
#include "cc/api/support/temporary.h"
#include "cc/api/unary.h"
#include "cc/graph/formula.h"
#include "cc/ops/elementwise/binary.h"
#include "cc/simd/trigonometry.h"

namespace kernels::api {
namespace {

using ops::kCheap, ops::kCostly, ops::kPolynomial, ops::MakeRow;

template <Name kName, auto kOp, int32_t kCycles, typename... T>
constexpr Rows kRows = {{kDTypeOf<T>...}, {MakeRow<kOp, kCycles, T, T>(kName.text)...}};

constexpr const Rows& kAdds = kRows<"Add", ops::kAdd, kCheap, float, int32_t, Complex>;

[[gnu::noinline]] Status Apply(const Rows& rows, const Input& a, const Input& b, const Output& out,
                               const Shape& a_shape, const Shape& b_shape, const Shape& out_shape) {
  RETURN_IF_ERROR(a.RequireDType(rows.dtypes));
  const ops::RowKernel& kernel = rows.For(a.dtype());
  REQUIRE_BROADCAST(a, a.dtype(), a_shape, out_shape);
  REQUIRE_BROADCAST(b, a.dtype(), b_shape, out_shape);
  REQUIRE_TENSOR(out, kernel.out_dtype, out_shape);
  return ExecuteMap(kernel, {a.As(a_shape), b.As(b_shape)}, out.As(out_shape));
}

}  // namespace

// Takes the functor, its cost, and the types that it accepts.
#define BINARY(Op, ...)                                                                    \
  Status Op(Input a, Input b, Output out, Shape a_shape, Shape b_shape, Shape out_shape) { \
    return Apply(kRows<#Op, __VA_ARGS__>, a, b, out, a_shape, b_shape, out_shape);         \
  }

BINARY(Add, ops::kAdd, kCheap, float, int32_t, Complex);
BINARY(Sub, ops::kSub, kCheap, float, int32_t, Complex);
BINARY(Multiply, ops::kMultiply, kCheap, float, int32_t, Complex);
BINARY(SquaredDifference, ops::kSquaredDifference, kCheap, float, int32_t);
BINARY(Maximum, ops::kMaximum, kCheap, float, int32_t);
BINARY(Minimum, ops::kMinimum, kCheap, float, int32_t);
BINARY(RealDiv, ops::kRealDiv, kCheap, float);
BINARY(Atan2, simd::Atan2, kPolynomial, float);
BINARY(Mod, ops::kMod, kCostly, float, int32_t);
BINARY(Pow, ops::kPow, kCostly, float, int32_t);
BINARY(Equal, ops::kEqual, kCheap, float, int32_t, Bool);
BINARY(NotEqual, ops::kNotEqual, kCheap, float, int32_t, Bool);
BINARY(Less, ops::kLess, kCheap, float, int32_t, Bool);
BINARY(LessEqual, ops::kLessEqual, kCheap, float, int32_t, Bool);
BINARY(LogicalAnd, ops::kLogicalAnd, kCheap, Bool);
BINARY(LogicalOr, ops::kLogicalOr, kCheap, Bool);
BINARY(LogicalXor, ops::kLogicalXor, kCheap, Bool);
BINARY(BitwiseAnd, ops::kBitwiseAnd, kCheap, int32_t);
BINARY(Prelu, ops::kPrelu, kCheap, float);
BINARY(EluGrad, ops::kEluGrad, kCheap, float);
BINARY(Complex_, ops::kComplex, kCheap, float);

Status FloorDiv(Input a, Input b, Output out, Shape a_shape, Shape b_shape, Shape out_shape) {
  const bool narrows = a.dtype() == DType::kFloat32 && out.dtype() == DType::kInt32;
  return Apply(narrows ? kRows<"FloorDiv", ops::kFloorDivToInt32, kPolynomial, float>
                       : kRows<"FloorDiv", ops::kFloorDiv, kPolynomial, float, int32_t>,
               a, b, out, a_shape, b_shape, out_shape);
}

Status Greater(Input a, Input b, Output out, Shape a_shape, Shape b_shape, Shape out_shape) {
  return Less(b, a, out, b_shape, a_shape, out_shape);
}

Status GreaterEqual(Input a, Input b, Output out, Shape a_shape, Shape b_shape, Shape out_shape) {
  return LessEqual(b, a, out, b_shape, a_shape, out_shape);
}

Status Select(Input condition, Input t, Input e, Output out, Shape condition_shape, Shape t_shape,
              Shape e_shape, Shape out_shape) {
  static constexpr Rows kSelects = {
      {DType::kFloat32, DType::kInt32, DType::kBool},
      {MakeRow<ops::kSelect, kCheap, Bool, float, float>("Select"),
       MakeRow<ops::kSelect, kCheap, Bool, int32_t, int32_t>("Select"),
       MakeRow<ops::kSelect, kCheap, Bool, Bool, Bool>("Select")}};
  RETURN_IF_ERROR(t.RequireDType(kSelects.dtypes));
  REQUIRE_BROADCAST(condition, DType::kBool, condition_shape, out_shape);
  REQUIRE_BROADCAST(t, t.dtype(), t_shape, out_shape);
  REQUIRE_BROADCAST(e, t.dtype(), e_shape, out_shape);
  REQUIRE_TENSOR(out, t.dtype(), out_shape);
  return ExecuteMap(kSelects.For(t.dtype()),
                    {condition.As(condition_shape), t.As(t_shape), e.As(e_shape)},
                    out.As(out_shape));
}

Status AddN(Inputs inputs, Output out) {
  REQUIRE(inputs.size() > 0, "inputs is empty, but must name a tensor");
  RETURN_IF_ERROR(out.RequireDType({DType::kFloat32, DType::kInt32}));
  const auto size_of_out = static_cast<int32_t>(out.count());
  for (size_t i = 0; i < inputs.size(); ++i) REQUIRE_TENSOR(inputs[i], out.dtype(), size_of_out);
  if (inputs.size() == 1) return Cast(inputs[0], out);

  // Where one step cannot take them all, the first of its addends is the sum so far.
  constexpr size_t kMostAddends = ops::Expression::kMaxOperands;
  const Shape shape(Ints(&size_of_out, 1));
  const Temporary so_far(out.dtype(), out.count());
  if (inputs.size() > kMostAddends) RETURN_IF_ERROR(so_far.Allocate());
  graph::Operand sum = inputs[0].As(shape);
  for (size_t next = 1; next < inputs.size();) {
    graph::FormulaBuilder formula;
    formula.Read(sum, shape);
    for (const size_t end = std::min(next + kMostAddends - 1, inputs.size()); next < end; ++next) {
      formula.Apply(kAdds.For(out.dtype()),
                    {formula.result(), formula.Read(inputs[next].As(shape), shape)});
    }
    sum = next < inputs.size() ? so_far.As(shape) : out.As(shape);
    RETURN_IF_ERROR(Execute(formula.Finish(op::kMap(), {&sum, 1})));
  }
  return Status::kOk;
}

}  // namespace kernels::api
