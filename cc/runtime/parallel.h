// The one parallel loop. Its body must not fail or allocate: a trap in a worker ends the process.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/arithmetic.h"
#include "cc/base/function_ref.h"
#include "cc/base/status.h"

namespace kernels {

// The caller included.
int32_t ThreadCount();

// Costs are rough counts of cycles.
using Cost = int64_t;

// How many threads at most work on a loop of this size and cost: what to size its scratch by.
int32_t ThreadsFor(size_t count, Cost cost_per_item);

// Calls `body(begin, end, thread)` on ranges that cover [0, count), with `thread` below
// ThreadsFor(count, cost_per_item). Where the ranges are cut varies, so no result may depend on it.
// A loop inside the body runs on the thread that meets it, as thread 0.
void ParallelFor(size_t count, Cost cost_per_item,
                 FunctionRef<void(size_t begin, size_t end, size_t thread)> body);

// While one exists, there seems to be one thread, as there does in the body of a loop. An operator
// that is to run in such a body is prepared under one.
class SerialScope {
 public:
  SerialScope();
  SerialScope(const SerialScope&) = delete;
  ~SerialScope();
};

}  // namespace kernels
