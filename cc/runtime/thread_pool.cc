#include "cc/runtime/thread_pool.h"

#include <emscripten.h>

#include <algorithm>

#include "cc/base/path_counter.h"
#include "cc/base/sanitizer.h"
#include "cc/runtime/context.h"

namespace kernels {
namespace {

// Handing out work and moving its data to another core takes a few microseconds.
constexpr Cost kMinTaskCost = 12'000;

// Several tasks each, so that others can take over from a thread that is late or on a slow core.
constexpr size_t kTasksPerThread = 6;

// The sanitized build has no threads, since a report from a worker would hang the process. It acts
// out this many in turn, on loops of any size, so that it still checks ranges and scratch arrays.
constexpr int32_t kActedThreads = 3;

struct Loop : Workers::Job {
  static void RunTask(const Job& job, size_t task, size_t thread) {
    const auto& loop = static_cast<const Loop&>(job);
    loop.body(loop.count * task / loop.tasks, loop.count * (task + 1) / loop.tasks, thread);
  }

  uint64_t count;
  FunctionRef<void(size_t, size_t, size_t)> body;
};

}  // namespace

// How many tasks a loop is worth cutting into, at most.
size_t ThreadPool::AffordableTasks(size_t count, Cost cost_per_item) const {
  if (this->count() == 1) return 1;
  if constexpr (kSanitized) return std::min<size_t>(count, kActedThreads);
  const double total_cost = static_cast<double>(cost_per_item) * count;
  return static_cast<size_t>(std::clamp<double>(total_cost / kMinTaskCost, 0, count));
}

Status ThreadPool::Start(int32_t threads) {
  REQUIRE(threads >= 1 && threads <= Workers::kMaxThreads, "threads is {}, but must be 1 to {}",
          threads, Workers::kMaxThreads);
  count_ = workers_.Start(threads) ? threads : 1;
  if (count_ == threads) return Status::kOk;
  return Fail(Status::kOutOfMemory, "out of memory for {} threads", {threads});
}

int32_t ThreadPool::count() const {
  if (is_serial_) return 1;
  return kSanitized ? kActedThreads : count_;
}

int32_t ThreadPool::ThreadsFor(size_t count, Cost cost_per_item) const {
  return std::clamp<size_t>(AffordableTasks(count, cost_per_item), 1, this->count());
}

void ThreadPool::Run(size_t count, Cost cost_per_item,
                     FunctionRef<void(size_t, size_t, size_t)> body) {
  if (count == 0) return;
  if (is_serial_) return body(0, count, 0);
  const size_t affordable = AffordableTasks(count, cost_per_item);
  const size_t threads = std::min<size_t>(affordable, this->count());
  const SerialScope inner_loops;
  if (threads <= 1) return body(0, count, 0);
  // The same number of tasks for each thread. A loop that is not worth all the threads has one
  // task for each that it is worth, which keeps the slots below ThreadsFor.
  const size_t tasks = std::min(affordable / threads, kTasksPerThread) * threads;
  const Loop loop{{Loop::RunTask, tasks}, count, body};
  if constexpr (kSanitized) {
    for (size_t task = tasks; task-- > 0;) Loop::RunTask(loop, task, task);
    return;
  }
  const double start = emscripten_get_now();
  if (stall_guard_.IsResting(start)) {
    COUNT_PATH("threads/resting");
    return body(0, count, 0);
  }
  const bool was_shared = workers_.Run(loop);
  if (was_shared) COUNT_PATH("threads/shared");
  stall_guard_.NoteLoop(static_cast<double>(cost_per_item) * count, was_shared, start,
                        emscripten_get_now());
}

int32_t ThreadCount() { return context.threads.count(); }

int32_t ThreadsFor(size_t count, Cost cost_per_item) {
  return context.threads.ThreadsFor(count, cost_per_item);
}

void ParallelFor(size_t count, Cost cost_per_item, FunctionRef<void(size_t, size_t, size_t)> body) {
  context.threads.Run(count, cost_per_item, body);
}

SerialScope::SerialScope() { context.threads.is_serial_ = true; }
SerialScope::~SerialScope() { context.threads.is_serial_ = false; }

}  // namespace kernels
