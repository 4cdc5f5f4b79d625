#include "cc/api/binary.h"

#include <algorithm>
#include <array>

#include "cc/api/support/elementwise.h"
#include "cc/api/support/temporary.h"
#include "cc/api/unary.h"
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
  return ExecuteMap(kernel, {{a, a_shape}, {b, b_shape}}, out_shape, out.handle());
}

// Takes from two tensors to as many as an expression has operands.
Status AddInOrder(Tensors addends, Tensor* out) {
  ops::Expression sum(out->count);
  sum.AddDenseOperand(out->dtype);
  for (size_t i = 1; i < addends.size(); ++i) {
    sum.Apply(kAdds.For(out->dtype), {sum.result(), sum.AddDenseOperand(out->dtype)});
  }
  return ExecuteMap(sum, addends, out);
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
                    {{condition, condition_shape}, {t, t_shape}, {e, e_shape}}, out_shape,
                    out.handle());
}

Status AddN(Inputs inputs, Output out) {
  REQUIRE(inputs.size() > 0, "inputs is empty, but must name a tensor");
  RETURN_IF_ERROR(out.RequireDType({DType::kFloat32, DType::kInt32}));
  const auto size_of_out = static_cast<int32_t>(out.count());
  for (size_t i = 0; i < inputs.size(); ++i) REQUIRE_TENSOR(inputs[i], out.dtype(), size_of_out);
  if (inputs.size() == 1) return Cast(inputs[0], out);

  // Where one expression cannot take them all, the first of its addends is the sum so far.
  std::array<Tensor*, ops::Expression::kMaxOperands> addends = {inputs[0].handle()};
  Temporary so_far;
  if (inputs.size() > addends.size()) RETURN_IF_ERROR(so_far.Allocate(out.dtype(), out.count()));
  for (Tensors rest = inputs.handles().subspan(1); !rest.empty(); addends[0] = so_far.handle()) {
    const size_t count = std::min(rest.size(), addends.size() - 1);
    std::copy_n(rest.begin(), count, addends.begin() + 1);
    rest = rest.subspan(count);
    RETURN_IF_ERROR(
        AddInOrder({addends.data(), count + 1}, rest.empty() ? out.handle() : so_far.handle()));
  }
  return Status::kOk;
}

}  // namespace kernels::api
