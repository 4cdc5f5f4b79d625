#include "cc/api/support/element.h"

#include <cmath>

#include "cc/ops/elementwise/conversion.h"

namespace kernels::api {

Status ToElement(const char* name, Real value, DType dtype, uint64_t& bits) {
  if (dtype == DType::kInt32) {
    const double whole = std::isfinite(value) ? std::trunc(value) : 0;
    REQUIRE(whole >= -kMaxCount - 1 && whole <= kMaxCount, "{} is beyond the range of int32", name);
  }
  bits = ops::CastNumber(value, dtype);
  return RequireExact(name, value, dtype);
}

Status RequireExact(const char* name, Real value, DType dtype) {
  if (dtype != DType::kInt8 && dtype != DType::kUint8 && dtype != DType::kInt64) return Status::kOk;
  const double span = dtype == DType::kInt64 ? 0x1p64 : 0x1p8;
  const double lowest = dtype == DType::kUint8 ? 0 : -span / 2;
  REQUIRE(value == std::trunc(value) && value >= lowest && value < lowest + span,
          "{} is no whole number in the range of {}", name, NameOf(dtype));
  return Status::kOk;
}

}  // namespace kernels::api
