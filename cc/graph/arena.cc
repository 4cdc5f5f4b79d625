// A few large blocks make up most of a typical arena, and are packed with care. That takes time in
// the square of their number, so all others are placed above them in one sweep through the steps.
#include "cc/graph/arena.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cc/runtime/vector.h"

namespace kernels::graph {
namespace {

// A cache line, so that threads which write neighbouring blocks do not contend for one.
constexpr int64_t kAlignment = 64;

int64_t EndOf(const Block& block) { return RoundUp(block.offset + block.bytes, kAlignment); }

// The largest is placed first, each in the lowest gap that stays free for its lifetime.
Status PackBySize(std::span<Block*> blocks, int64_t& top) {
  const auto goes_later = [](const Block* a, const Block* b) {
    return a->bytes != b->bytes ? a->bytes < b->bytes : a->first > b->first;
  };
  // In order of their offsets.
  Vector<const Block*> placed;
  std::ranges::make_heap(blocks, goes_later);
  for (; !blocks.empty(); blocks = blocks.first(blocks.size() - 1)) {
    std::ranges::pop_heap(blocks, goes_later);
    Block& block = *blocks.back();
    for (const Block* other : placed) {
      if (other->last < block.first || other->first > block.last) continue;
      if (other->offset >= block.offset + block.bytes) break;
      block.offset = std::max(block.offset, EndOf(*other));
    }
    top = std::max(top, EndOf(block));
    const size_t place =
        std::ranges::upper_bound(placed, block.offset, {}, &Block::offset) - placed.begin();
    RETURN_IF_ERROR(placed.Append(nullptr));
    std::copy_backward(placed.begin() + place, placed.end() - 1, placed.end());
    placed[place] = &block;
  }
  return Status::kOk;
}

// The free stretches below a top that rises as needed. Where there are too many, it forgets the
// smallest, so that each call takes a bounded time.
class Gaps {
 public:
  explicit Gaps(int64_t& top) : top_(top) {}

  // Takes the smallest gap that fits or else the top, with the gap that ends there.
  void Place(Block& block) {
    const int64_t bytes = RoundUp(block.bytes, kAlignment);
    const auto waste = [&](const Gap& gap) {
      return gap.size() >= bytes ? gap.size() : INT64_MAX - (gap.end == top_ ? 1 : 0);
    };
    Gap* best = std::ranges::min_element(gaps_.data(), gaps_.data() + count_, {}, waste);
    const bool has_gap = count_ > 0 && waste(*best) != INT64_MAX;
    block.offset = has_gap ? std::exchange(best->begin, best->begin + bytes) : top_;
    top_ = std::max(top_, block.offset + bytes);
    if (has_gap && best->size() <= 0) *best = gaps_[--count_];
  }

  void Release(const Block& block) {
    Gap freed{block.offset, EndOf(block)};
    for (size_t i = count_; i-- > 0;) {
      const Gap gap = gaps_[i];
      if (gap.end != freed.begin && gap.begin != freed.end) continue;
      freed = {std::min(gap.begin, freed.begin), std::max(gap.end, freed.end)};
      gaps_[i] = gaps_[--count_];
    }
    gaps_[count_++] = freed;
    if (count_ < gaps_.size()) return;
    Gap& smallest = *std::ranges::min_element(gaps_, {}, &Gap::size);
    smallest = gaps_[--count_];
  }

 private:
  struct Gap {
    int64_t size() const { return end - begin; }

    int64_t begin;
    int64_t end;
  };

  std::array<Gap, 64> gaps_;
  size_t count_ = 0;
  int64_t& top_;
};

// `blocks` are in order of `first`.
Status Sweep(std::span<Block*> blocks, int32_t steps, int64_t& top) {
  // Those that end at one step make a list, of positions in `blocks` counted from 1.
  Vector<size_t> first_ending;
  Vector<size_t> next_ending;
  RETURN_IF_ERROR(first_ending.Assign(steps, 0));
  RETURN_IF_ERROR(next_ending.Assign(blocks.size(), 0));
  Gaps gaps(top);
  int32_t step = 0;
  for (size_t i = 0; i < blocks.size(); ++i) {
    for (; step < blocks[i]->first; ++step) {
      for (size_t ended = first_ending[step]; ended != 0; ended = next_ending[ended - 1]) {
        gaps.Release(*blocks[ended - 1]);
      }
    }
    gaps.Place(*blocks[i]);
    next_ending[i] = std::exchange(first_ending[blocks[i]->last], i + 1);
  }
  return Status::kOk;
}

}  // namespace

Status LayOutArena(std::span<Block> blocks, int64_t& bytes) {
  constexpr int64_t kLargeFraction = 64;
  constexpr ptrdiff_t kMostPacked = 400;
  int64_t largest = 0;
  for (const Block& block : blocks) largest = std::max(largest, block.bytes);
  const auto is_large = [&](const Block& block) { return block.bytes > largest / kLargeFraction; };
  const bool packs = std::ranges::count_if(blocks, is_large) <= kMostPacked;

  Vector<Block*> packed;
  Vector<Block*> swept;
  for (Block& block : blocks) {
    if (block.bytes == 0) continue;
    RETURN_IF_ERROR((packs && is_large(block) ? packed : swept).Append(&block));
  }
  bytes = 0;
  RETURN_IF_ERROR(PackBySize(packed, bytes));
  return Sweep(swept, blocks.empty() ? 0 : blocks.back().first + 1, bytes);
}

}  // namespace kernels::graph
