// Runs a list of tasks on pthreadpool. Each thread starts on a run of tasks of its own, and then
// takes from the others'. The caller waits only for the workers that have joined in, so one that is
// asleep, slow to be scheduled or gone altogether holds nobody up.
#pragma once

#include <cstddef>
#include <cstdint>

struct pthreadpool;

namespace kernels {

class Workers {
 public:
  // The caller included.
  static constexpr int32_t kMaxThreads = 64;

  struct Job {
    // No two tasks that run at once have the same `slot`. It is below the number of threads, and
    // below `tasks`.
    void (*run)(const Job& job, size_t task, size_t slot);
    size_t tasks;
  };

  // Starts `threads - 1` threads, whose workers the host has loaded. They last as long as those do.
  bool Start(int32_t threads);

  // Runs each task once, and returns whether a worker did any.
  bool Run(const Job& job) const;

 private:
  pthreadpool* pool_ = nullptr;
  size_t threads_ = 1;
};

}  // namespace kernels
