// The state of one instance of the module. Operators meet it only through the small functions of
// memory.h, parallel.h, paths.h and weight_cache.h, so they need not include this.
#pragma once

#include <cstdint>

#include "cc/runtime/heap.h"
#include "cc/runtime/packing_store.h"
#include "cc/runtime/paths.h"
#include "cc/runtime/tensor_table.h"
#include "cc/runtime/thread_pool.h"
#include "cc/runtime/tile_trials.h"

namespace kernels {

struct Context {
  ThreadPool threads;
  TensorTable tensors;
  PackingStore cache;
  Heap heap{cache};
  PathMask paths;
  TileTrials tile_trials;
  // Numbers the calls: see Tensor::last_call.
  uint64_t calls = 0;
};

extern constinit Context context;

}  // namespace kernels
