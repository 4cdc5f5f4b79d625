#include "cc/api/generate.h"

#include "cc/ops/elementwise/generate.h"

namespace kernels::api {

Status Fill(Output out, Real value) {
  ops::Fill(value, out.dtype(), out.count(), out.data<void>());
  return Status::kOk;
}

Status Range_(Output out, Real start, Real step) {
  RETURN_IF_ERROR(out.RequireDType({DType::kFloat32, DType::kInt32}));
  if (out.dtype() == DType::kInt32) {
    ops::Progression(start, step, out.count(), out.data<int32_t>());
  } else {
    ops::Progression(start, step, out.count(), out.data());
  }
  return Status::kOk;
}

Status LinSpace(Output out, Real start, Real stop) {
  RETURN_IF_ERROR(out.RequireDType(DType::kFloat32));
  if (out.count() <= 1) return Fill(out, start);
  const size_t last = out.count() - 1;
  ops::Progression(start, (stop - start) / last, last, out.data());
  out.data()[last] = static_cast<float>(stop);
  return Status::kOk;
}

}  // namespace kernels::api
