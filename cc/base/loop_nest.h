// Walks several strided tensors in step, with as few and as long inner runs as possible.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "cc/base/shape.h"

namespace kernels {

template <size_t kOperands>
class LoopNest {
 public:
  // In elements, one for each operand.
  using Offsets = std::array<ptrdiff_t, kOperands>;

  struct Axis {
    int32_t extent;
    Offsets strides;
  };

  LoopNest() { axes_[0] = {1, {}}; }

  // Walks `shape` in row-major order. Each operand is dense, and broadcasts to `shape`.
  static LoopNest Broadcast(Shape shape, const std::array<Shape, kOperands>& operands) {
    LoopNest nest;
    if (shape.count() == 0) {
      nest.AddOuterAxis(0, {});
      return nest;
    }
    Offsets dense;
    dense.fill(1);
    for (int32_t axis = 0; axis < shape.rank(); ++axis) {
      Offsets strides;
      for (size_t i = 0; i < kOperands; ++i) {
        const int32_t dimension = operands[i].FromInnermost(axis);
        strides[i] = dimension == 1 ? 0 : dense[i];
        dense[i] *= dimension;
      }
      nest.AddOuterAxis(shape.FromInnermost(axis), strides);
    }
    return nest;
  }

  // Axes are added from the innermost outwards. One that continues the last is merged with it.
  // The extents must multiply to at most kMaxCount: return before this for an empty tensor.
  void AddOuterAxis(int32_t extent, const Offsets& strides) {
    if (extent == 1) return;
    Axis& last = axes_[rank_ - 1];
    if (last.extent == 1) {
      last = {extent, strides};
    } else if (Continues(last, strides)) {
      last.extent *= extent;
    } else {
      axes_[rank_++] = {extent, strides};
    }
    count_ *= extent;
  }

  int32_t rank() const { return rank_; }
  size_t count() const { return count_; }
  // Axis 0 is the innermost.
  const Axis& axis(int32_t index) const { return axes_[index]; }

  // The nest without its `inner` innermost axes, for a body that covers those itself.
  LoopNest Outer(int32_t inner) const {
    LoopNest outer;
    for (int32_t i = inner; i < rank_; ++i) outer.AddOuterAxis(axes_[i].extent, axes_[i].strides);
    return outer;
  }

  // Calls `run(offsets, length)` for each stretch of the innermost axis within [begin, end).
  template <typename Run>
  void ForEachRun(size_t begin, size_t end, const Run& run) const {
    if (begin >= end) return;
    std::array<int32_t, kMaxRank> index;
    Offsets offsets{};
    size_t rest = begin;
    for (int32_t i = 0; i < rank_; ++i) {
      index[i] = static_cast<int32_t>(rest % axes_[i].extent);
      rest /= axes_[i].extent;
      Move(offsets, i, index[i]);
    }
    for (size_t left = end - begin;;) {
      const size_t length = std::min<size_t>(left, axes_[0].extent - index[0]);
      run(offsets, length);
      left -= length;
      if (left == 0) return;
      int32_t carry = 0;
      do {
        Move(offsets, carry, -index[carry]);
        index[carry++] = 0;
      } while (index[carry] + 1 == axes_[carry].extent);
      ++index[carry];
      Move(offsets, carry, 1);
    }
  }

  // Calls `visit(offsets)` for each position within [begin, end).
  template <typename Visit>
  void ForEach(size_t begin, size_t end, const Visit& visit) const {
    ForEachRun(begin, end, [&](Offsets offsets, size_t length) {
      for (; length > 1; --length, Move(offsets, 0, 1)) visit(offsets);
      visit(offsets);
    });
  }

 private:
  // Every axis kept has an extent of 2 or more, and 2^31 is beyond kMaxCount.
  static constexpr int32_t kMaxRank = 32;

  static bool Continues(const Axis& inner, const Offsets& strides) {
    for (size_t i = 0; i < kOperands; ++i) {
      if (strides[i] != int64_t{inner.extent} * inner.strides[i]) return false;
    }
    return true;
  }

  void Move(Offsets& offsets, int32_t axis, int32_t steps) const {
    for (size_t i = 0; i < kOperands; ++i) offsets[i] += steps * axes_[axis].strides[i];
  }

  std::array<Axis, kMaxRank> axes_;
  int32_t rank_ = 1;
  size_t count_ = 1;
};

}  // namespace kernels
