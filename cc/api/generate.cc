#include "cc/api/generate.h"

#include "cc/api/support/element.h"
#include "cc/api/support/execute.h"

namespace kernels::api {
namespace {

Status Generate(const graph::Step& step, Output out) {
  if (out.count() == 0) return Status::kOk;
  return Execute(step, {}, {out.As({static_cast<int32_t>(out.count())})});
}

}  // namespace

Status Fill(Output out, Real value) {
  RETURN_IF_ERROR(RequireExact("value", value, out.dtype()));
  return Generate(op::kFill(value), out);
}

Status Range_(Output out, Real start, Real step) {
  RETURN_IF_ERROR(out.RequireDType({DType::kFloat32, DType::kInt32}));
  return Generate(op::kRange({start, step}), out);
}

Status LinSpace(Output out, Real start, Real stop) {
  RETURN_IF_ERROR(out.RequireDType(DType::kFloat32));
  return Generate(out.count() > 1 ? op::kLinSpace({start, stop}) : op::kFill(start), out);
}

}  // namespace kernels::api
