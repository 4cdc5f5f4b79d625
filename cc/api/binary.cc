#include "cc/api/binary.h"

#include "cc/api/support/elementwise.h"
#include "cc/ops/elementwise/add_n.h"
#include "cc/ops/elementwise/binary.h"
#include "cc/simd/trigonometry.h"

namespace kernels::api {
namespace {

using ops::kCheap, ops::kCostly, ops::kPolynomial, ops::kRow;

template <auto kOp, int32_t kCycles, typename... T>
constexpr Rows kRows = {{kDTypeOf<T>...}, {kRow<kOp, kCycles, T, T>...}};

[[gnu::noinline]] Status Apply(const Rows& rows, const Input& a, const Input& b, const Output& out,
                               const Shape& a_shape, const Shape& b_shape, const Shape& out_shape) {
  RETURN_IF_ERROR(a.RequireDType(rows.dtypes));
  const ops::RowKernel& kernel = rows.For(a.dtype());
  REQUIRE_BROADCAST(a, a.dtype(), a_shape, out_shape);
  REQUIRE_BROADCAST(b, a.dtype(), b_shape, out_shape);
  REQUIRE_TENSOR(out, kernel.out_dtype, out_shape);
  ops::Map(kernel, {AsOperand(a, a_shape), AsOperand(b, b_shape)}, out_shape, out.data<void>());
  return Status::kOk;
}

}  // namespace

// Takes the functor, its cost, and the types that it accepts.
#define BINARY(Name, ...)                                                                    \
  Status Name(Input a, Input b, Output out, Shape a_shape, Shape b_shape, Shape out_shape) { \
    return Apply(kRows<__VA_ARGS__>, a, b, out, a_shape, b_shape, out_shape);                \
  }

BINARY(Add, ops::kAdd, kCheap, float, int32_t, Complex);
BINARY(Sub, ops::kSub, kCheap, float, int32_t, Complex);
BINARY(Multiply, ops::kMultiply, kCheap, float, int32_t, Complex);
BINARY(SquaredDifference, ops::kSquaredDifference, kCheap, float, int32_t);
BINARY(Maximum, ops::kMaximum, kCheap, float, int32_t);
BINARY(Minimum, ops::kMinimum, kCheap, float, int32_t);
BINARY(RealDiv, ops::kRealDiv, kCheap, float);
BINARY(Atan2, simd::Atan2, kPolynomial, float);
BINARY(FloorDiv, ops::kFloorDiv, kPolynomial, float, int32_t);
BINARY(Mod, ops::kMod, kCostly, float, int32_t);
BINARY(Pow, ops::kPow, kCostly, float, int32_t);
BINARY(Equal, ops::kEqual, kCheap, float, int32_t);
BINARY(NotEqual, ops::kNotEqual, kCheap, float, int32_t);
BINARY(Less, ops::kLess, kCheap, float, int32_t);
BINARY(LessEqual, ops::kLessEqual, kCheap, float, int32_t);
BINARY(LogicalAnd, ops::kLogicalAnd, kCheap, Bool);
BINARY(LogicalOr, ops::kLogicalOr, kCheap, Bool);
BINARY(LogicalXor, ops::kLogicalXor, kCheap, Bool);
BINARY(BitwiseAnd, ops::kBitwiseAnd, kCheap, int32_t);
BINARY(Prelu, ops::kPrelu, kCheap, float);
BINARY(EluGrad, ops::kEluGrad, kCheap, float);
BINARY(Complex_, ops::kComplex, kCheap, float);

Status Greater(Input a, Input b, Output out, Shape a_shape, Shape b_shape, Shape out_shape) {
  return Less(b, a, out, b_shape, a_shape, out_shape);
}

Status GreaterEqual(Input a, Input b, Output out, Shape a_shape, Shape b_shape, Shape out_shape) {
  return LessEqual(b, a, out, b_shape, a_shape, out_shape);
}

Status Select(Input condition, Input t, Input e, Output out, Shape condition_shape, Shape t_shape,
              Shape e_shape, Shape out_shape) {
  // Floats are selected as their bits.
  constexpr ops::RowKernel kWords = kRow<ops::kSelect, kCheap, Bool, int32_t, int32_t>;
  static constexpr Rows kSelects = {{DType::kFloat32, DType::kInt32, DType::kBool},
                                    {kWords, kWords, kRow<ops::kSelect, kCheap, Bool, Bool, Bool>}};
  RETURN_IF_ERROR(t.RequireDType(kSelects.dtypes));
  REQUIRE_BROADCAST(condition, DType::kBool, condition_shape, out_shape);
  REQUIRE_BROADCAST(t, t.dtype(), t_shape, out_shape);
  REQUIRE_BROADCAST(e, t.dtype(), e_shape, out_shape);
  REQUIRE_TENSOR(out, t.dtype(), out_shape);
  ops::Map(kSelects.For(t.dtype()),
           {AsOperand(condition, condition_shape), AsOperand(t, t_shape), AsOperand(e, e_shape)},
           out_shape, out.data<void>());
  return Status::kOk;
}

Status AddN(Inputs inputs, Output out) {
  REQUIRE(inputs.size() > 0, "inputs is empty, but must name a tensor");
  RETURN_IF_ERROR(out.RequireDType({DType::kFloat32, DType::kInt32}));
  const auto size_of_out = static_cast<int32_t>(out.count());
  Buffer<const void*> addends;
  RETURN_IF_ERROR(addends.Allocate(inputs.size()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    REQUIRE_TENSOR(inputs[i], out.dtype(), size_of_out);
    addends[i] = inputs[i].data<void>();
  }
  ops::AddN({addends.data(), inputs.size()}, out.dtype(), out.count(), out.data<void>());
  return Status::kOk;
}

}  // namespace kernels::api
