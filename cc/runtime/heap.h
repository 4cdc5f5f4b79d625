// Counts the module's allocations, and makes room for one before it refuses it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace kernels {

// Holds memory that it can do without, at the price of making something again.
class Reclaimable {
 public:
  virtual int64_t ReclaimableBytes() const = 0;
  // Frees what it needs least, if there is anything. It may be called from within any allocation.
  virtual bool GiveWay() = 0;

 protected:
  ~Reclaimable() = default;
};

class Heap {
 public:
  constexpr explicit Heap(Reclaimable& cache) : holders_{&cache} {}

  // Names who gives way once the cache has nothing left to give.
  void SetLastResort(Reclaimable& holder) { holders_.back() = &holder; }

  // See memory.h.
  void* Allocate(int64_t bytes, size_t alignment);
  void Free(void* memory);

  // Counts a block from malloc as ours, so that Free may release it.
  void Adopt(void* memory);

  size_t bytes_in_use() const { return bytes_in_use_; }
  // The most bytes in use since the last call.
  size_t TakePeakBytes() { return std::exchange(peak_bytes_, bytes_in_use_); }

  // Has the sanitized build refuse `failures` allocations after the next `successes`. Returns how
  // many failures were left of the previous plan.
  int32_t PlanFailures(int32_t successes, int32_t failures);

 private:
  void* TryAllocate(int64_t bytes, size_t alignment);
  bool MakeRoomFor(int64_t bytes);
  bool FailsByPlan();

  std::array<Reclaimable*, 2> holders_;
  size_t bytes_in_use_ = 0;
  size_t peak_bytes_ = 0;
  int32_t successes_planned_ = 0;
  int32_t failures_planned_ = 0;
};

}  // namespace kernels
