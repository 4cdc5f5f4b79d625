#include "cc/runtime/memory.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>

#include "cc/base/sanitizer.h"

namespace kernels {
namespace {

// Large blocks start on a cache line, so that rows and panels touch no more lines than they must.
constexpr size_t AlignmentFor(int64_t bytes) { return bytes >= 4096 ? 64 : 16; }

// XNNPACK reads up to 16 bytes past an array. Our own code does not, as the sanitizer checks.
constexpr size_t kTailBytes = kSanitized ? 0 : 16;

// Leaves room below 2^32, where the allocator's own arithmetic would wrap round.
constexpr int64_t kMaxBytes = (int64_t{1} << 32) - (1 << 20);

size_t bytes_in_use = 0;
size_t peak_bytes = 0;
bool (*reclaimer)(int64_t shortfall) = nullptr;

int32_t successes_planned = 0;
int32_t failures_planned = 0;

bool FailsByPlan() {
  if (failures_planned == 0 || successes_planned-- > 0) return false;
  --failures_planned;
  return true;
}

void* TryAllocate(int64_t bytes) {
  if (bytes > kMaxBytes || (kSanitized && FailsByPlan())) return nullptr;
  return memalign(AlignmentFor(bytes), static_cast<size_t>(bytes) + kTailBytes);
}

}  // namespace

void* Allocate(int64_t bytes) {
  void* memory = TryAllocate(bytes);
  while (memory == nullptr && reclaimer != nullptr && reclaimer(bytes + bytes_in_use - kMaxBytes)) {
    memory = TryAllocate(bytes);
  }
  if (memory == nullptr) {
    static_cast<void>(Fail(Status::kOutOfMemory,
                           "out of memory: asked for {} bytes, with {} in use",
                           {bytes, bytes_in_use}));
    return nullptr;
  }
  AdoptAllocation(memory);
  return memory;
}

void SetReclaimer(bool (*reclaim)(int64_t shortfall)) { reclaimer = reclaim; }

void AdoptAllocation(void* memory) {
  bytes_in_use += malloc_usable_size(memory);
  peak_bytes = std::max(peak_bytes, bytes_in_use);
}

void Free(void* memory) {
  if (memory == nullptr) return;
  bytes_in_use -= malloc_usable_size(memory);
  std::free(memory);
}

int32_t PlanFailures(int32_t successes, int32_t failures) {
  successes_planned = successes;
  return std::exchange(failures_planned, failures);
}

size_t BytesInUse() { return bytes_in_use; }

size_t TakePeakBytes() { return std::exchange(peak_bytes, bytes_in_use); }

}  // namespace kernels
