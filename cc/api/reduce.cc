#include "cc/api/reduce.h"

#include "cc/api/support/execute.h"

namespace kernels::api {
namespace {

using DTypes = std::initializer_list<DType>;
using enum DType;
using enum ops::Reduction;

[[gnu::noinline]] Status Reduce(ops::Reduction reduction, DTypes dtypes, Input x, Output out,
                                Shape x_shape, Shape out_shape) {
  RETURN_IF_ERROR(x.RequireDType(dtypes));
  REQUIRE_TENSOR(x, x.dtype(), x_shape);
  REQUIRE_TENSOR(out, x.dtype(), out_shape);
  REQUIRE(out_shape.BroadcastsTo(x_shape), "out_shape is {}, which is no reduction of x_shape {}",
          out_shape, x_shape);
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kReduce(reduction), {x.As(x_shape)}, {out.As(out_shape)});
}

Status Locate(ops::Extreme extreme, Input x, Output out, Size outer, Size length, Size inner) {
  RETURN_IF_ERROR(x.RequireDType({kFloat32, kInt32}));
  REQUIRE_TENSOR(x, x.dtype(), outer, length, inner);
  REQUIRE_TENSOR(out, kInt32, outer, inner);
  return Execute(x.count() > 0 ? op::kArgExtreme(extreme) : op::kZeros(),
                 {x.As({outer, length, inner})}, {out.As({outer, inner})});
}

Status Cumulate(bool multiplies, Input x, Output out, Size outer, Size length, Size inner,
                bool exclusive, bool reverse) {
  RETURN_IF_ERROR(x.RequireDType({kFloat32, kInt32}));
  REQUIRE_TENSOR(x, x.dtype(), outer, length, inner);
  REQUIRE_TENSOR(out, x.dtype(), outer, length, inner);
  if (out.count() == 0) return Status::kOk;
  return Execute(op::kScan({multiplies, exclusive, reverse}), {x.As({outer, length, inner})},
                 {out.As({outer, length, inner})});
}

}  // namespace

// Takes the operation, and the dtypes that it accepts.
#define REDUCTION(Name, reduction, ...)                                  \
  Status Name(Input x, Output out, Shape x_shape, Shape out_shape) {     \
    return Reduce(reduction, {__VA_ARGS__}, x, out, x_shape, out_shape); \
  }

REDUCTION(Sum, kSum, kFloat32, kInt32);
REDUCTION(Prod, kProduct, kFloat32, kInt32);
REDUCTION(Mean, kMean, kFloat32);
REDUCTION(Max, kMax, kFloat32, kInt32, kBool);
REDUCTION(Min, kMin, kFloat32, kInt32, kBool);
REDUCTION(All, kMin, kBool);
REDUCTION(Any, kMax, kBool);

Status ArgMax(Input x, Output out, Size outer, Size length, Size inner) {
  return Locate(ops::Extreme::kGreatest, x, out, outer, length, inner);
}

Status ArgMin(Input x, Output out, Size outer, Size length, Size inner) {
  return Locate(ops::Extreme::kLeast, x, out, outer, length, inner);
}

Status Cumsum(Input x, Output out, Size outer, Size length, Size inner, Flag exclusive,
              Flag reverse) {
  return Cumulate(/*multiplies=*/false, x, out, outer, length, inner, exclusive, reverse);
}

Status Cumprod(Input x, Output out, Size outer, Size length, Size inner, Flag exclusive,
               Flag reverse) {
  return Cumulate(/*multiplies=*/true, x, out, outer, length, inner, exclusive, reverse);
}

}  // namespace kernels::api
