#include "cc/api/support/elementwise.h"

namespace kernels::api {

Status RequireBroadcast(const Input& tensor, DType dtype, Shape shape, const char* shape_name,
                        Shape target, const char* target_name) {
  RETURN_IF_ERROR(tensor.Require(dtype, shape_name, {shape}));
  REQUIRE(shape.BroadcastsTo(target), "{} is {}, which does not broadcast to {} {}", shape_name,
          shape, target_name, target);
  return Status::kOk;
}

}  // namespace kernels::api
