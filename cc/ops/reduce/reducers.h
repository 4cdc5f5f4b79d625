// The operations that reductions and scans repeat, and the loops that repeat them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "cc/base/dtype.h"
#include "cc/ops/reduce/four_rows.h"
#include "cc/simd/loops.h"
#include "cc/simd/math.h"

namespace kernels::ops {

template <typename Element>
struct SumOf {
  using T = Element;
  static constexpr T kIdentity = 0;
  ALWAYS_INLINE static simd::Vec<T> Combine(simd::Vec<T> a, simd::Vec<T> b) {
    return simd::Add(a, b);
  }
};

template <typename Element>
struct ProductOf {
  using T = Element;
  static constexpr T kIdentity = 1;
  ALWAYS_INLINE static simd::Vec<T> Combine(simd::Vec<T> a, simd::Vec<T> b) {
    return simd::Multiply(a, b);
  }
};

template <typename Element>
struct MaximumOf {
  using T = Element;
  static constexpr T kIdentity = std::is_same_v<T, float> ? -std::numeric_limits<T>::infinity()
                                                          : std::numeric_limits<T>::min();
  ALWAYS_INLINE static simd::Vec<T> Combine(simd::Vec<T> a, simd::Vec<T> b) {
    return simd::Max(a, b);
  }
};

template <typename Element>
struct MinimumOf {
  using T = Element;
  static constexpr T kIdentity = std::is_same_v<T, float>  ? std::numeric_limits<T>::infinity()
                                 : std::is_same_v<T, Bool> ? 1
                                                           : std::numeric_limits<T>::max();
  ALWAYS_INLINE static simd::Vec<T> Combine(simd::Vec<T> a, simd::Vec<T> b) {
    return simd::Min(a, b);
  }
};

template <typename Op, typename V>
ALWAYS_INLINE V CombineFour(V a, V b, V c, V d) {
  return Op::Combine(Op::Combine(a, b), Op::Combine(c, d));
}

// Reduces `length` elements to four lanes.
template <typename Op, typename T = Op::T>
ALWAYS_INLINE simd::Vec<T> FoldRow(const T* x, size_t length) {
  using simd::Load;
  simd::Vec<T> result = Op::kIdentity;
  for (; length >= 16; length -= 16, x += 16) {
    result = Op::Combine(result, CombineFour<Op>(Load(x), Load(x + 4), Load(x + 8), Load(x + 12)));
  }
  simd::ForEachVector(length, [&](size_t i, size_t lanes) INLINE_LAMBDA {
    result = Op::Combine(result, simd::LoadFirst(x + i, lanes, Op::kIdentity));
  });
  return result;
}

// Reduces each of `rows` adjacent rows, which are not empty, to one element.
template <typename Op, typename T = Op::T>
MICRO_KERNEL void ReduceRows(const void* from, size_t rows, size_t length, void* to) {
  const T* x = static_cast<const T*>(from);
  T* out = static_cast<T*>(to);
  if (length < 3 * simd::kLanes) {
    return ForEachFourRows(rows, length, [&](FourRows four, size_t first, size_t count) {
      simd::Vec<T> result = four.LoadColumn(x, 0);
      for (size_t i = 1; i < length; ++i) result = Op::Combine(result, four.LoadColumn(x, i));
      simd::StoreFirst(out + first, result, count);
    });
  }
  for (size_t row = 0; row < rows; ++row, x += length) {
    out[row] = simd::AcrossLanes(FoldRow<Op>(x, length), Op::Combine)[0];
  }
}

// Reduces the first `width` columns of `rows` rows. With `resume`, it starts from what is in `to`.
template <typename Op, typename T = Op::T>
MICRO_KERNEL void ReduceColumns(const void* from, size_t rows, size_t stride, size_t width,
                                void* to, bool resume) {
  using V = simd::Vec<T>;
  const T* x = static_cast<const T*>(from);
  T* out = static_cast<T*>(to);
  if (!resume) simd::Fill(out, width, Op::kIdentity);
  // Four rows at a time read memory in order, and save three in four of the stores.
  const auto combine = [](V so_far, V a, V b, V c, V d) INLINE_LAMBDA {
    return Op::Combine(so_far, CombineFour<Op>(a, b, c, d));
  };
  for (; rows >= 4; rows -= 4, x += 4 * stride) {
    simd::Transform(width, out, combine, out, x, x + stride, x + 2 * stride, x + 3 * stride);
  }
  for (; rows > 0; --rows, x += stride) simd::Transform(width, out, Op::Combine, out, x);
}

// From [slabs, length, inner] to [slabs, inner], with each running result in a register.
template <typename Op, typename T = Op::T>
MICRO_KERNEL void ReduceSmallSlabs(const void* from, size_t slabs, size_t length, size_t inner,
                                   void* to) {
  const T* x = static_cast<const T*>(from);
  T* out = static_cast<T*>(to);
  const size_t lanes = std::min<size_t>(inner, simd::kLanes);
  for (; slabs > 0; --slabs, x += length * inner, out += inner) {
    for (size_t done = 0; done < inner; done += simd::kLanes) {
      const size_t at = std::min(done, inner - lanes);
      simd::Vec<T> result = Op::kIdentity;
#pragma clang loop unroll(disable)
      for (size_t row = 0; row < length; ++row) {
        result = Op::Combine(result, simd::LoadFirst(x + row * inner + at, lanes));
      }
      simd::StoreFirst(out + at, result, lanes);
    }
  }
}

}  // namespace kernels::ops
