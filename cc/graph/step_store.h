#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/graph/step.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/vector.h"

namespace kernels::graph {

// Owns the lists that steps refer to, and frees them all at once.
class StepStore {
 public:
  // Has `step` refer to copies of its lists. Its operands are the caller's to rename until then.
  Status Keep(Step& step, std::span<Operand>& operands);
  Status Keep(Step& step);

  int64_t bytes() const { return bytes_; }

 private:
  Status Reserve(int64_t bytes);

  template <typename T>
  std::span<T> Copy(std::span<const T> items);

  Vector<Buffer<std::byte>> chunks_;
  std::span<std::byte> free_;
  int64_t bytes_ = 0;
};

}  // namespace kernels::graph
