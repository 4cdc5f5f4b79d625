#include "cc/runtime/parallel.h"

#include <emscripten/emscripten.h>
#include <pthreadpool.h>

#include <algorithm>

#include "cc/base/sanitizer.h"
#include "cc/runtime/pool_ledger.h"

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
PoolLedger ledger;

struct Loop {
  void Run(size_t task, size_t thread) const {
    body(count * task / tasks, count * (task + 1) / tasks, thread);
  }

  uint64_t count;
  size_t tasks;
  FunctionRef<void(size_t, size_t, size_t)> body;
};

bool IsWorthSharing(Cost total_cost) { return pool != nullptr && total_cost >= 2 * kMinTaskCost; }

void Share(const Loop& loop) {
  // How the caller fares with its own tasks tells how long it would have taken over all.
  struct Progress {
    const Loop& loop;
    double start;
    double caller_time = 0;
    size_t caller_tasks = 0;
  } progress{loop, emscripten_get_now()};

  if (ledger.IsResting(progress.start)) {
    for (size_t task = 0; task < loop.tasks; ++task) loop.Run(task, 0);
    return;
  }
  const auto run_task = [](void* context, size_t thread, size_t task) {
    Progress& progress = *static_cast<Progress*>(context);
    // With fewer tasks than threads, each task has scratch of its own.
    const bool few_tasks = progress.loop.tasks < static_cast<size_t>(thread_count);
    progress.loop.Run(task, few_tasks ? task : thread);
    if (thread != 0) return;
    progress.caller_time = emscripten_get_now() - progress.start;
    ++progress.caller_tasks;
  };
  pthreadpool_parallelize_1d_with_thread(pool, run_task, &progress, loop.tasks, 0);
  if (progress.caller_tasks == 0) return;
  const double end = emscripten_get_now();
  const double alone = progress.caller_time / progress.caller_tasks * loop.tasks;
  ledger.Record(alone - (end - progress.start), end);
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

pthreadpool* PoolFor(Cost total_cost) {
  return IsWorthSharing(total_cost) && !ledger.IsResting(emscripten_get_now()) ? pool : nullptr;
}

int32_t ThreadsFor(size_t count, Cost cost_per_item) {
  if constexpr (kSanitized) return std::clamp<size_t>(count, 1, kActedThreads);
  const Cost tasks = std::min<Cost>(SaturatingProduct(cost_per_item, count) / kMinTaskCost, count);
  return std::clamp<Cost>(tasks, 1, thread_count);
}

void ParallelFor(size_t count, Cost cost_per_item, FunctionRef<void(size_t, size_t, size_t)> body) {
  if (count == 0) return;
  if constexpr (kSanitized) {
    const Loop loop{count, std::min<size_t>(count, kActedThreads), body};
    for (size_t task = loop.tasks; task-- > 0;) loop.Run(task, task);
    return;
  }
  const Cost total_cost = SaturatingProduct(cost_per_item, count);
  if (count == 1 || !IsWorthSharing(total_cost)) return body(0, count, 0);
  // The same number of tasks for each thread, where there are enough to go round.
  const Cost affordable = std::min<Cost>(total_cost / kMinTaskCost, count);
  const Cost rounds = std::min<Cost>(affordable / thread_count, kTasksPerThread);
  Share({count, static_cast<size_t>(rounds > 0 ? rounds * thread_count : affordable), body});
}

}  // namespace kernels
