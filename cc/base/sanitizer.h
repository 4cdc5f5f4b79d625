#pragma once

namespace kernels {

// Whether this is the tests' sanitized build, which also makes rare events common.
constexpr bool kSanitized = __has_feature(address_sanitizer);

}  // namespace kernels
