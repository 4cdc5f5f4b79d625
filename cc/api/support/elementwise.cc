#include "cc/api/support/elementwise.h"

namespace kernels::api {

Status RequireBroadcast(const Input& tensor, DType dtype, Shape shape, Shape target) {
  RETURN_IF_ERROR(tensor.RequireDType(dtype));
  REQUIRE(shape.count() == static_cast<int64_t>(tensor.count()),
          "{} has {} elements, which does not fit {}_shape {}", tensor.name(), tensor.count(),
          tensor.name(), shape);
  REQUIRE(shape.BroadcastsTo(target), "{}_shape is {}, which does not broadcast to {}",
          tensor.name(), shape, target);
  return Status::kOk;
}

}  // namespace kernels::api
