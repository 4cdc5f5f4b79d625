// The one parallel loop. Its body must not fail or allocate: a trap in a worker ends the process.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/arithmetic.h"
#include "cc/base/function_ref.h"
#include "cc/base/status.h"
#include "cc/runtime/memory.h"

struct pthreadpool;

namespace kernels {

// Replaces the pool. The count includes the caller; the host must have the other workers loaded.
Status SetThreadCount(int32_t threads);
int32_t ThreadCount();

// Costs are rough counts of cycles.
using Cost = int64_t;

// The pool, or null where the work is too small to be worth waking it, or the machine too busy.
pthreadpool* PoolFor(Cost total_cost);

// How many threads at most work on a loop of this size and cost: what to size its scratch by.
int32_t ThreadsFor(size_t count, Cost cost_per_item);

// Calls `body(begin, end, thread)` on ranges that cover [0, count), with `thread` below
// ThreadsFor(count, cost_per_item). Where the ranges are cut varies, so no result may depend on it.
// Does not nest.
void ParallelFor(size_t count, Cost cost_per_item,
                 FunctionRef<void(size_t begin, size_t end, size_t thread)> body);

// An array for each thread of a parallel loop, allocated before it.
template <typename T>
class ThreadScratch {
 public:
  template <typename... Factors>
  Status Allocate(Factors... factors) {
    // Whole cache lines, so that threads do not contend for one.
    const int64_t stride = RoundUp(SaturatingProduct(1, factors...), 64);
    stride_ = static_cast<size_t>(stride);
    return buffer_.Allocate(stride, ThreadCount());
  }

  T* For(size_t thread) const { return buffer_.data() + thread * stride_; }

 private:
  Buffer<T> buffer_;
  size_t stride_ = 0;
};

}  // namespace kernels
