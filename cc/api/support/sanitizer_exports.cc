// What only the tests' sanitized build exports.
#if __has_feature(address_sanitizer)

#include <emscripten/emscripten.h>

#include "cc/runtime/memory.h"

extern "C" {

// A request beyond the heap is refused, as in the other builds. Freed blocks are kept poisoned for
// a shorter while than usual, and allocations record no stack, which is most of their cost.
const char* __asan_default_options() {
  return "allocator_may_return_null=1:quarantine_size_mb=16:malloc_context_size=0";
}

EMSCRIPTEN_KEEPALIVE int32_t internal_fail_allocations(int32_t successes, int32_t failures) {
  return kernels::PlanFailures(successes, failures);
}

}  // extern "C"

#endif
