// The largest block is placed first, each in the lowest gap that stays free for its lifetime.
#include "cc/graph/arena.h"

#include <algorithm>

#include "cc/runtime/vector.h"

namespace kernels::graph {
namespace {

// A cache line, so that threads which write neighbouring blocks do not contend for one.
constexpr int64_t kAlignment = 64;

}  // namespace

Status LayOutArena(std::span<Block> blocks, int64_t& bytes) {
  Vector<Block*> unplaced;
  for (Block& block : blocks) {
    if (block.bytes > 0) RETURN_IF_ERROR(unplaced.Append(&block));
  }
  const auto goes_later = [](const Block* a, const Block* b) {
    return a->bytes != b->bytes ? a->bytes < b->bytes : a->first > b->first;
  };
  // In order of their offsets.
  Vector<const Block*> placed;
  bytes = 0;
  std::ranges::make_heap(unplaced, goes_later);
  for (; !unplaced.empty(); unplaced.Truncate(unplaced.size() - 1)) {
    std::ranges::pop_heap(unplaced, goes_later);
    Block& block = *unplaced.back();
    for (const Block* other : placed) {
      if (other->last < block.first || other->first > block.last) continue;
      if (other->offset >= block.offset + block.bytes) break;
      block.offset = std::max(block.offset, RoundUp(other->offset + other->bytes, kAlignment));
    }
    bytes = std::max(bytes, block.offset + block.bytes);
    const size_t place =
        std::ranges::upper_bound(placed, block.offset, {}, &Block::offset) - placed.begin();
    RETURN_IF_ERROR(placed.Append(nullptr));
    std::copy_backward(placed.begin() + place, placed.end() - 1, placed.end());
    placed[place] = &block;
  }
  return Status::kOk;
}

}  // namespace kernels::graph
