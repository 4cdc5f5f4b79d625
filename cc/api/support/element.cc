#include "cc/api/support/element.h"

#include <cmath>

namespace kernels::api {

Status ToElement(const char* name, Real value, DType dtype, Element& element) {
  if (dtype == DType::kInt32) {
    const double whole = std::isfinite(value) ? std::trunc(value) : 0;
    REQUIRE(whole >= -kMaxCount - 1 && whole <= kMaxCount, "{} is beyond the range of int32", name);
    element.integer = static_cast<int32_t>(whole);
  } else if (dtype == DType::kBool) {
    element.boolean = value != 0 ? 1 : 0;
  } else {
    element.complex = {static_cast<float>(value), 0};
  }
  return Status::kOk;
}

}  // namespace kernels::api
