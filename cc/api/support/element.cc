#include "cc/api/support/element.h"

#include <bit>
#include <cmath>

namespace kernels::api {

Status ToElement(const char* name, Real value, DType dtype, uint64_t& bits) {
  if (dtype == DType::kInt32) {
    const double whole = std::isfinite(value) ? std::trunc(value) : 0;
    REQUIRE(whole >= -kMaxCount - 1 && whole <= kMaxCount, "{} is beyond the range of int32", name);
    bits = static_cast<uint32_t>(static_cast<int32_t>(whole));
  } else if (dtype == DType::kBool) {
    bits = value != 0 ? 1 : 0;
  } else {
    // As a complex number, its imaginary part is 0.
    bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  }
  return Status::kOk;
}

}  // namespace kernels::api
