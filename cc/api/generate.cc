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

Status RandomUniform(Input draw, Output out, Int seed, Int stream) {
  REQUIRE_TENSOR(draw, DType::kInt32, 1);
  RETURN_IF_ERROR(out.RequireDType(DType::kFloat32));
  if (out.count() == 0) return Status::kOk;
  const uint64_t key = uint64_t{static_cast<uint32_t>(seed)} << 32 | static_cast<uint32_t>(stream);
  return Execute(op::kRandomUniform(key), {draw.As({1})},
                 {out.As({static_cast<int32_t>(out.count())})});
}

}  // namespace kernels::api
