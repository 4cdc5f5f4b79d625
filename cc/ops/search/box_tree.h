// Finds the boxes that overlap another without looking at them all.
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

struct Box {
  float top;
  float left;
  float bottom;
  float right;

  double area() const { return (double{bottom} - top) * (double{right} - left); }
};

// A complete tree in which each node holds the bounds of its four children, one in each lane.
// The leaves are slots for boxes. Searches are quick if boxes in nearby slots are near each other.
class BoxTree {
 public:
  Status Allocate(size_t slots) {
    int64_t leaves = kChildren;
    while (leaves < slots) leaves *= kChildren;
    const int64_t nodes = (leaves - 1) / (kChildren - 1);
    RETURN_IF_ERROR(nodes_.Allocate(nodes));
    first_leaf_ = static_cast<size_t>(nodes);
    constexpr float kFar = std::numeric_limits<float>::infinity();
    std::fill_n(nodes_.data(), first_leaf_, Node{kFar, kFar, -kFar, -kFar});
    return Status::kOk;
  }

  void Insert(size_t slot, const Box& box) {
    for (size_t child = first_leaf_ + slot; child > 0; child = (child - 1) / kChildren) {
      Node& parent = nodes_[(child - 1) / kChildren];
      const simd::Mask lane =
          simd::Mask{0, 1, 2, 3} == static_cast<int32_t>((child - 1) % kChildren);
      parent.top = lane ? simd::KeepLess(parent.top, box.top) : parent.top;
      parent.left = lane ? simd::KeepLess(parent.left, box.left) : parent.left;
      parent.bottom = lane ? simd::KeepGreater(parent.bottom, box.bottom) : parent.bottom;
      parent.right = lane ? simd::KeepGreater(parent.right, box.right) : parent.right;
    }
  }

  // Whether `test(slot)` holds for any box that overlaps `box`.
  template <typename Test>
  bool AnyOverlapping(const Box& box, const Test& test) const {
    // Each of at most 16 levels leaves three siblings waiting.
    std::array<size_t, 16 * kChildren> waiting;
    waiting[0] = 0;
    for (size_t count = 1; count > 0;) {
      const size_t index = waiting[--count];
      if (index >= first_leaf_) {
        if (test(index - first_leaf_)) return true;
        continue;
      }
      const Node& node = nodes_[index];
      const simd::Mask overlaps = (node.top < box.bottom) & (node.bottom > box.top) &
                                  (node.left < box.right) & (node.right > box.left);
      for (int32_t lane = 0; lane < kChildren; ++lane) {
        waiting[count] = index * kChildren + 1 + lane;
        count += overlaps[lane] & 1;
      }
    }
    return false;
  }

 private:
  static constexpr int32_t kChildren = simd::kLanes;

  struct Node {
    simd::Vec<float> top;
    simd::Vec<float> left;
    simd::Vec<float> bottom;
    simd::Vec<float> right;
  };

  Buffer<Node> nodes_;
  size_t first_leaf_ = 0;
};

}  // namespace kernels::ops
