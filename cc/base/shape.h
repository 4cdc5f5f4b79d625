// Lists of integers, and tensor shapes of any rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/base/arithmetic.h"

namespace kernels {

using Ints = std::span<const int32_t>;

// A view of dimensions, none negative, outermost first.
class Shape : public Ints {
 public:
  Shape() = default;
  explicit Shape(Ints dimensions) : Ints(dimensions) {}

  int32_t rank() const { return static_cast<int32_t>(size()); }

  // The number of elements. It saturates, so compare it with a tensor's before relying on it.
  int64_t count() const {
    int64_t product = 1;
    for (const int32_t dimension : *this) product = SaturatingProduct(product, dimension);
    return product;
  }

  // Counts from the innermost axis, and gives 1 beyond the rank, as broadcasting does.
  int32_t FromInnermost(int32_t axis) const {
    return axis < rank() ? (*this)[rank() - 1 - axis] : 1;
  }

  Shape Axes(int32_t begin, int32_t end) const { return Shape(subspan(begin, end - begin)); }

  bool BroadcastsTo(Shape target) const {
    for (int32_t axis = 0; axis < rank(); ++axis) {
      const int32_t dimension = FromInnermost(axis);
      if (dimension != 1 && dimension != target.FromInnermost(axis)) return false;
    }
    return true;
  }
};

// Where the channels of an image are.
enum class Layout : int32_t { kNhwc, kNchw };

}  // namespace kernels
