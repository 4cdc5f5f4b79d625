#include "cc/ops/scratch.h"

namespace kernels::ops {

ScratchArray<std::byte> ScratchLayout::AddBytes(int32_t threads, int64_t bytes) {
  constexpr int64_t kAlignment = 16;
  // Keeps the arrays of two threads out of one cache line, and of the line that is fetched with it.
  constexpr int64_t kThreadGap = 128;
  DCHECK(threads >= 1 && bytes >= 0);
  const int64_t offset = RoundUp(bytes_, kAlignment);
  const int64_t stride = RoundUp(bytes, kAlignment) + kThreadGap;
  bytes_ = offset + (threads - 1) * stride + bytes + (threads > 1 ? kThreadGap : 0);
  return {static_cast<size_t>(offset), static_cast<size_t>(stride), static_cast<size_t>(threads)};
}

}  // namespace kernels::ops
