#include "cc/threads/workers.h"

#include <pthreadpool.h>

namespace kernels {
namespace {

struct Progress {
  const Workers::Job& job;
  // Any of the pool's threads may join a job, even one with fewer tasks than there are threads.
  bool has_slot_per_task;
  // Away from the cache lines that the workers read, which processors fetch in pairs.
  alignas(128) size_t done_by_caller = 0;
};

void RunTask(void* context, size_t thread, size_t task) {
  Progress& progress = *static_cast<Progress*>(context);
  progress.job.run(progress.job, task, progress.has_slot_per_task ? task : thread);
  if (thread == 0) ++progress.done_by_caller;
}

}  // namespace

bool Workers::Start(int32_t threads) {
  // An earlier pool is left to go with the heap: destroying it would wait for its workers, which
  // the host may have ended.
  pool_ = threads > 1 ? pthreadpool_create(threads) : nullptr;
  threads_ = pool_ ? threads : 1;
  return pool_ || threads == 1;
}

bool Workers::Run(const Job& job) const {
  Progress progress{job, job.tasks < threads_};
  pthreadpool_parallelize_1d_with_thread(pool_, RunTask, &progress, job.tasks, /*flags=*/0);
  return progress.done_by_caller < job.tasks;
}

}  // namespace kernels
