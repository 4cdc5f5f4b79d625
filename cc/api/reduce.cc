#include "cc/api/reduce.h"

#include "cc/api/support/execute.h"
#include "cc/ops/copy/strided_copy.h"
#include "cc/ops/reduce/arg_extreme.h"
#include "cc/ops/reduce/reduce.h"
#include "cc/ops/reduce/scan.h"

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
  return Execute(ops::PrepareReduce(reduction, x.dtype(), x_shape, out_shape), {x}, {out});
}

Status Locate(ops::Extreme extreme, Input x, Output out, size_t outer, size_t length,
              size_t inner) {
  RETURN_IF_ERROR(x.RequireDType({kFloat32, kInt32}));
  REQUIRE_TENSOR(x, x.dtype(), outer, length, inner);
  REQUIRE_TENSOR(out, kInt32, outer, inner);
  if (x.count() == 0) return Execute(ops::PrepareZeros(kInt32, out.count()), {x}, {out});
  return Execute(ops::PrepareArgExtreme(extreme, x.dtype(), {outer, length, inner}), {x}, {out});
}

Status Cumulate(bool multiplies, Input x, Output out, size_t outer, size_t length, size_t inner,
                bool exclusive, bool reverse) {
  RETURN_IF_ERROR(x.RequireDType({kFloat32, kInt32}));
  REQUIRE_TENSOR(x, x.dtype(), outer, length, inner);
  REQUIRE_TENSOR(out, x.dtype(), outer, length, inner);
  if (out.count() == 0) return Status::kOk;
  const ops::Scan scan{{outer, length, inner}, multiplies, exclusive, reverse};
  return Execute(ops::PrepareScan(scan, x.dtype()), {x}, {out});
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
