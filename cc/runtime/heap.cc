#include "cc/runtime/heap.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>

#include "cc/base/sanitizer.h"
#include "cc/runtime/context.h"
#include "cc/runtime/memory.h"

namespace kernels {
namespace {

// Large blocks start on a cache line, so that rows and panels touch no more lines than they must.
constexpr size_t AlignmentFor(int64_t bytes) { return bytes >= 4096 ? 64 : 16; }

// Leaves room below 2^32, where the allocator's own arithmetic would wrap round.
constexpr int64_t kMaxBytes = (int64_t{1} << 32) - (1 << 20);

}  // namespace

bool Heap::FailsByPlan() {
  if (failures_planned_ == 0 || successes_planned_-- > 0) return false;
  --failures_planned_;
  return true;
}

void* Heap::TryAllocate(int64_t bytes, size_t alignment) {
  if (bytes > kMaxBytes || (kSanitized && FailsByPlan())) return nullptr;
  return memalign(alignment, static_cast<size_t>(bytes));
}

// Nothing is given up for a request that could not be met even so.
bool Heap::MakeRoomFor(int64_t bytes) {
  int64_t shortfall = bytes + bytes_in_use_ - kMaxBytes;
  for (const Reclaimable* holder : holders_) {
    if (holder != nullptr) shortfall -= holder->ReclaimableBytes();
  }
  const auto gives_way = [](Reclaimable* holder) { return holder != nullptr && holder->GiveWay(); };
  return shortfall <= 0 && std::ranges::any_of(holders_, gives_way);
}

void* Heap::Allocate(int64_t bytes, size_t alignment) {
  void* memory = TryAllocate(bytes, alignment);
  while (memory == nullptr && MakeRoomFor(bytes)) memory = TryAllocate(bytes, alignment);
  if (memory == nullptr) {
    static_cast<void>(Fail(Status::kOutOfMemory,
                           "out of memory: asked for {} bytes, with {} in use",
                           {bytes, bytes_in_use_}));
    return nullptr;
  }
  Adopt(memory);
  return memory;
}

void Heap::Adopt(void* memory) {
  bytes_in_use_ += malloc_usable_size(memory);
  peak_bytes_ = std::max(peak_bytes_, bytes_in_use_);
}

void Heap::Free(void* memory) {
  if (memory == nullptr) return;
  bytes_in_use_ -= malloc_usable_size(memory);
  std::free(memory);
}

int32_t Heap::PlanFailures(int32_t successes, int32_t failures) {
  successes_planned_ = successes;
  return std::exchange(failures_planned_, failures);
}

void* Allocate(int64_t bytes) { return context.heap.Allocate(bytes, AlignmentFor(bytes)); }

// Each eager call makes an operator, and more alignment than malloc's own has it split a larger
// block.
void* HeapObject::operator new(size_t bytes) noexcept {
  return context.heap.Allocate(bytes, alignof(std::max_align_t));
}

void Free(void* memory) { context.heap.Free(memory); }

}  // namespace kernels
