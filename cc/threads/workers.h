// Threads that help the caller with a list of tasks. The caller waits only for tasks that a worker
// has begun, so one that is asleep, slow to be scheduled or gone altogether holds nobody up.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kernels::workers {

// The caller included.
constexpr int32_t kMaxThreads = 64;

// Starts the threads 1 to `threads - 1`, whose workers the host has loaded. They last as long as
// those do.
bool Start(int32_t threads);

struct Job {
  void (*run)(const Job& job, size_t task, size_t thread);
  // Fewer than 2^16.
  size_t tasks;
  // Only the threads below this take part. The caller is thread 0.
  size_t threads;
};

// Runs each task once, and returns how many of them the workers did.
size_t Run(const Job& job);

}  // namespace kernels::workers
