// The threads behind parallel.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/status.h"
#include "cc/runtime/parallel.h"
#include "cc/runtime/stall_guard.h"
#include "cc/threads/workers.h"

namespace kernels {

class ThreadPool {
 public:
  // The count includes the caller; the host must have the other workers loaded.
  Status Start(int32_t threads);

  // See parallel.h.
  int32_t count() const;
  int32_t ThreadsFor(size_t count, Cost cost_per_item) const;
  void Run(size_t count, Cost cost_per_item, FunctionRef<void(size_t, size_t, size_t)> body);

 private:
  friend SerialScope;

  size_t AffordableTasks(size_t count, Cost cost_per_item) const;

  Workers workers_;
  int32_t count_ = 1;
  bool is_serial_ = false;
  StallGuard stall_guard_;
};

}  // namespace kernels
