#include "cc/runtime/parallel_any.h"

#include <algorithm>
#include <array>
#include <functional>

#include "cc/threads/workers.h"

namespace kernels {

bool ParallelAny(size_t count, Cost cost_per_item, FunctionRef<bool(size_t, size_t, size_t)> body) {
  std::array<bool, Workers::kMaxThreads> found{};
  ParallelFor(count, cost_per_item, [&](size_t begin, size_t end, size_t thread) {
    found[thread] |= body(begin, end, thread);
  });
  return std::any_of(found.begin(), found.begin() + ThreadCount(), std::identity());
}

}  // namespace kernels
