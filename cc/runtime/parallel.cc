#include "cc/runtime/parallel.h"

#include <pthreadpool.h>

#include <algorithm>

#include "cc/base/sanitizer.h"

namespace kernels {
namespace {

constexpr int32_t kMaxThreads = 64;

// Handing out work and moving its data to another core takes a few microseconds.
constexpr Cost kMinTaskCost = 16'000;

// Several tasks each, so that a thread that starts late or runs on a slow core holds nobody up.
constexpr size_t kTasksPerThread = 4;

// The sanitized build has no threads, since a report from a worker would hang the process. It acts
// out this many in turn, on loops of any size, so that it still checks ranges and scratch arrays.
constexpr int32_t kActedThreads = 3;

pthreadpool_t pool = nullptr;
int32_t thread_count = 1;

struct Loop {
  uint64_t count;
  size_t tasks;
  FunctionRef<void(size_t, size_t, size_t)> body;
};

void RunTask(void* context, size_t thread, size_t task) {
  const Loop& loop = *static_cast<const Loop*>(context);
  loop.body(loop.count * task / loop.tasks, loop.count * (task + 1) / loop.tasks, thread);
}

}  // namespace

Status SetThreadCount(int32_t threads) {
  REQUIRE(threads >= 1 && threads <= kMaxThreads, "threads is {}, but must be 1 to {}", threads,
          kMaxThreads);
  pthreadpool_destroy(std::exchange(pool, nullptr));
  thread_count = 1;
  if (threads == 1) return Status::kOk;
  pool = pthreadpool_create(threads);
  if (pool == nullptr) return Fail(Status::kOutOfMemory, "out of memory for {} threads", {threads});
  thread_count = threads;
  return Status::kOk;
}

int32_t ThreadCount() { return kSanitized ? kActedThreads : thread_count; }

pthreadpool* PoolFor(Cost total_cost) { return total_cost >= 2 * kMinTaskCost ? pool : nullptr; }

void ParallelFor(size_t count, Cost cost_per_item, FunctionRef<void(size_t, size_t, size_t)> body) {
  if (count == 0) return;
  if constexpr (kSanitized) {
    Loop loop{count, std::min<size_t>(count, kActedThreads), body};
    for (size_t task = loop.tasks; task-- > 0;) RunTask(&loop, task, task);
    return;
  }
  const Cost total_cost = SaturatingProduct(cost_per_item, count);
  if (count == 1 || PoolFor(total_cost) == nullptr) return body(0, count, 0);
  // The same number of tasks for each thread, where there are enough to go round.
  const Cost affordable = std::min<Cost>(total_cost / kMinTaskCost, count);
  const Cost rounds = std::min<Cost>(affordable / thread_count, kTasksPerThread);
  Loop loop{count, static_cast<size_t>(rounds > 0 ? rounds * thread_count : affordable), body};
  pthreadpool_parallelize_1d_with_thread(pool, RunTask, &loop, loop.tasks, 0);
}

}  // namespace kernels
