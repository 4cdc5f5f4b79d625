// A bounding volume hierarchy that finds the boxes which resemble another without visiting them
// all.
//
// A box is a point in four dimensions, one for each edge. Two boxes have a large intersection over
// union only if each edge of one is near that of the other, so a search is a range query. That
// passes over boxes which merely cross or contain the one in question.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "cc/base/status.h"
#include "cc/runtime/memory.h"
#include "cc/simd/vec.h"

namespace kernels::ops {

// {-top, -left, bottom, right}. Every edge counts outwards, so the intersection of two boxes is
// their minimum.
using Box = simd::Vec<float>;

// {height, width, height, width}.
inline simd::Vec<float> SidesOf(Box box) { return box + simd::Shuffle<2, 3, 0, 1>(box, box); }

// The boxes whose edges all lie between those of `inner` and `outer`. It starts empty.
struct BoxRange {
  Box inner = std::numeric_limits<float>::infinity();
  Box outer = -std::numeric_limits<float>::infinity();

  void Include(const BoxRange& other) {
    inner = simd::KeepLess(inner, other.inner);
    outer = simd::KeepGreater(outer, other.outer);
  }
  bool Meets(const BoxRange& other) const {
    return !simd::AnyLane((other.outer < inner) | (other.inner > outer));
  }
};

// A complete tree over an array to which boxes are appended. Whenever a subtree fills up, its boxes
// are rearranged as a k-d tree (Bentley and Saxe's logarithmic method), so the cost follows the
// boxes that were added and not those that might be.
class BoxTree {
 public:
  Status Allocate(size_t capacity);

  // `rank` rises from one call to the next.
  void Append(Box box, int32_t rank);

  // Whether `test(box)` holds for any box in `range` whose rank is `first_rank` or later.
  template <typename Test>
  ALWAYS_INLINE bool Any(BoxRange range, int32_t first_rank, const Test& test) const {
    // Each of at most 16 levels leaves three siblings waiting.
    std::array<size_t, 16 * kChildren> waiting;
    waiting[0] = 0;
    for (size_t count = 1; count > 0;) {
      const size_t node = waiting[--count];
      if (node >= first_leaf_) {
        const size_t begin = (node - first_leaf_) * kLeafBoxes;
        for (size_t i = begin, end = std::min(begin + kLeafBoxes, count_); i < end; ++i) {
          const auto& [box, rank] = entries_[i];
          if (range.Meets({box, box}) && rank >= first_rank && test(box)) return true;
        }
        continue;
      }
      for (size_t i = 1; i <= kChildren; ++i) {
        const Node& child = nodes_[waiting[count] = node * kChildren + i];
        count += static_cast<size_t>(range.Meets(child.range)) &
                 static_cast<size_t>(child.last_rank >= first_rank);
      }
    }
    return false;
  }

 private:
  static constexpr size_t kChildren = 4;
  static constexpr size_t kLeafBoxes = 8;

  struct Entry {
    Box box;
    int32_t rank;
  };

  struct Node {
    BoxRange range;
    int32_t last_rank = -1;

    void Include(const Node& other) {
      range.Include(other.range);
      last_rank = std::max(last_rank, other.last_rank);
    }
  };

  static void SplitAtMedian(Entry* entries, size_t count);
  void Rebuild(size_t node, Entry* entries, size_t count);

  Buffer<Entry> entries_;
  Buffer<Node> nodes_;
  size_t count_ = 0;
  size_t first_leaf_ = 0;
};

}  // namespace kernels::ops
