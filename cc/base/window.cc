#include "cc/base/window.h"

#include <cstdlib>

namespace kernels {

Status WindowAxis::Validate(const char* axis_name, const char* pad_name) const {
  const int64_t reach = int64_t{std::max(out - 1, 0)} * stride + int64_t{filter - 1} * dilation;
  const char* a = axis_name;
  REQUIRE(reach + std::abs(int64_t{pad}) + in < kMaxCount,
          "window positions overflow with in_{} {}, out_{} {}, stride_{} {}, dilation_{} {}, "
          "filter_{} {} and {} {}",
          a, in, a, out, a, stride, a, dilation, a, filter, pad_name, pad);
  return Status::kOk;
}

Status Window2D::Validate() const {
  RETURN_IF_ERROR(rows().Validate("h", "pad_top"));
  return columns().Validate("w", "pad_left");
}

Status Window3D::Validate() const {
  RETURN_IF_ERROR(planes().Validate("d", "pad_front"));
  RETURN_IF_ERROR(rows().Validate("h", "pad_top"));
  return columns().Validate("w", "pad_left");
}

}  // namespace kernels
