// For the builds without threads.
#include "cc/threads/workers.h"

namespace kernels::workers {

bool Start(int32_t threads) { return threads == 1; }

size_t Run(const Job& job) {
  for (size_t task = 0; task < job.tasks; ++task) job.run(job, task, 0);
  return 0;
}

}  // namespace kernels::workers
