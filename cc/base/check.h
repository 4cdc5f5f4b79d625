// Assertions of what a function assumes. Only the tests' sanitized build evaluates them.
#pragma once

#include <cassert>

#include "cc/base/sanitizer.h"

// For our own mistakes. What a caller of the module can get wrong is refused with REQUIRE.
#define DCHECK(...)                                                                    \
  do {                                                                                 \
    if constexpr (::kernels::kSanitized) {                                             \
      if (!(__VA_ARGS__)) __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, "a kernel"); \
    }                                                                                  \
  } while (false)
