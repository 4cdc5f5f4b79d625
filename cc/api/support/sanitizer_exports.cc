// What only the tests' sanitized build exports.
#if __has_feature(address_sanitizer)

#include <emscripten/emscripten.h>
#include <sanitizer/common_interface_defs.h>

#include "cc/runtime/context.h"
#include "cc/runtime/memory.h"

namespace {

// A sanitizer keeps its locks after a report, so a later call could spin for ever. It throws
// instead.
// clang-format off
EM_JS(void, RefuseAllCalls, (), {
  const error = new Error('A sanitizer stopped the module here. Its report is on the console.');
  const refuse = () => { throw error; };
  for (const name of Object.keys(Module)) if (name.startsWith('_')) Module[name] = refuse;
  refuse();
});
// clang-format on

[[gnu::constructor]] void StopAtFirstReport() { __sanitizer_set_death_callback(RefuseAllCalls); }

}  // namespace

extern "C" {

// A request beyond the heap is refused, as in the other builds. Freed blocks are kept poisoned for
// a shorter while than usual, and allocations record no stack, which is most of their cost.
// Naming functions needs Emscripten's own loader; the stack of the error above names them instead.
const char* __asan_default_options() {
  return "allocator_may_return_null=1:quarantine_size_mb=16:malloc_context_size=0:symbolize=0";
}

EMSCRIPTEN_KEEPALIVE int32_t internal_fail_allocations(int32_t successes, int32_t failures) {
  return kernels::context.heap.PlanFailures(successes, failures);
}

}  // extern "C"

#endif
