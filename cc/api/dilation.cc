#include "cc/api/dilation.h"

namespace kernels::api {

Status Dilation2D(Input x, Input filter, Output out, DType dtype, Size batch, Size depth,
                  const Window2D& window) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  REQUIRE_TENSOR(x, dtype, batch, window.in_h, window.in_w, depth);
  REQUIRE_TENSOR(filter, dtype, window.filter_h, window.filter_w, depth);
  REQUIRE_TENSOR(out, dtype, batch, window.out_h, window.out_w, depth);
  return Status::kOk;
}

}  // namespace kernels::api
