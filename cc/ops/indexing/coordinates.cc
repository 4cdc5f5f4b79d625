#include "cc/ops/indexing/coordinates.h"

#include <algorithm>
#include <array>

#include "cc/ops/reduce/lines.h"
#include "cc/runtime/vector.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using simd::kLanes;

// Four rows are as many vectors as there are axes, and each of those always meets the same extents.
MICRO_KERNEL bool HasOutside(const int32_t* coordinates, size_t fours, Shape shape) {
  const size_t rank = shape.size();
  simd::Mask outside = 0;
  for (size_t vector = 0; vector < rank; ++vector) {
    simd::Vec<uint32_t> highest = 0;
    for (size_t i = 0; i < fours; ++i) {
      const auto values = simd::Load(coordinates + (i * rank + vector) * kLanes);
      highest = __builtin_elementwise_max(highest, simd::BitCast<uint32_t>(values));
    }
    simd::Vec<uint32_t> extents;
    for (size_t lane = 0; lane < kLanes; ++lane)
      extents[lane] = shape[(vector * kLanes + lane) % rank];
    outside |= highest >= extents;
  }
  return simd::AnyLane(outside);
}

// Flattens rows four at a time, and returns how many. A transpose makes a vector of each axis.
ALWAYS_INLINE size_t FlattenByVectors(const int32_t* coordinates, size_t count, Shape shape,
                                      uint32_t* out) {
  using Lanes = simd::Vec<uint32_t>;
  const size_t rank = shape.size();
  if (rank < 2 || rank > kLanes) return 0;
  // Lanes beyond the rank hold the next row, and have a stride of 0.
  std::array<Lanes, kLanes> strides{};
  for (uint32_t axis = rank, stride = 1; axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  size_t row = 0;
  for (; row + kLanes < count; row += kLanes) {
    std::array<Lanes, kLanes> v;
    simd::Unroll<kLanes>([&](size_t i) INLINE_LAMBDA {
      v[i] = simd::BitCast<uint32_t>(simd::Load(coordinates + (row + i) * rank));
    });
    simd::Transpose(v[0], v[1], v[2], v[3]);
    simd::Store(out + row,
                v[0] * strides[0] + v[1] * strides[1] + v[2] * strides[2] + v[3] * strides[3]);
  }
  return row;
}

// `Position` is unsigned.
template <typename Position>
MICRO_KERNEL void Flatten(const int32_t* coordinates, size_t count, Shape shape, Position* out) {
  size_t row = 0;
  if constexpr (sizeof(Position) == sizeof(int32_t)) {
    row = FlattenByVectors(coordinates, count, shape, out);
  }
  for (coordinates += row * shape.size(); row < count; ++row) {
    Position position = 0;
#pragma nounroll
    for (const Position extent : shape) position = position * extent + *coordinates++;
    out[row] = position;
  }
}

template <typename Position>
MICRO_KERNEL void ReshapeBatch(const int32_t* in, size_t count, Shape from, Shape to,
                               int32_t* out) {
  std::array<Position, kBatchRows> positions;
  Flatten(in, count, from, positions.data());
  const size_t rank = to.size();
  for (size_t axis = rank - 1; axis > 0; --axis) {
    const Position extent = to[axis];
#pragma clang loop vectorize(disable)  // WebAssembly divides no vectors of integers.
    for (size_t i = 0; i < count; ++i) {
      const Position outer = positions[i] / extent;
      out[i * rank + axis] = static_cast<int32_t>(positions[i] - outer * extent);
      positions[i] = outer;
    }
  }
  for (size_t i = 0; i < count; ++i) out[i * rank] = static_cast<int32_t>(positions[i]);
}

}  // namespace

int32_t FindOutOfRange(Ints indices, int32_t limit) {
  const auto outside = [=](uint32_t index) { return index >= static_cast<uint32_t>(limit); };
  // The usual answer comes from a loop with no branch, which the compiler vectorises.
  uint32_t highest = 0;
  for (const int32_t index : indices) highest = std::max<uint32_t>(highest, index);
  if (indices.empty() || !outside(highest)) return -1;
  return static_cast<int32_t>(std::ranges::find_if(indices, outside) - indices.begin());
}

int32_t LowestOrZero(Ints indices) {
  int32_t lowest = 0;
  for (const int32_t index : indices) lowest = std::min(lowest, index);
  return lowest;
}

int32_t FindRowOutside(const int32_t* coordinates, size_t count, Shape shape) {
  // The usual answer comes from vectors, a cached stretch at a time.
  constexpr size_t kMostFours = 256;
  size_t row = 0;
  while (count - row >= kLanes) {
    const size_t fours = std::min((count - row) / kLanes, kMostFours);
    if (HasOutside(coordinates + row * shape.size(), fours, shape)) break;
    row += fours * kLanes;
  }
  for (; row < count; ++row) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (!Range{0, shape[axis]}.contains(coordinates[row * shape.size() + axis])) return row;
    }
  }
  return -1;
}

void FlattenCoordinates(const int32_t* coordinates, size_t count, Shape shape, int32_t* positions) {
  ForEachBatch(count, shape.rank(), [&](size_t first, size_t rows) {
    Flatten(coordinates + first * shape.size(), rows, shape,
            reinterpret_cast<uint32_t*>(positions + first));
  });
}

OperatorPtr PrepareReshapeCoordinates(size_t count, Ints shapes, size_t rank) {
  Vector<int32_t> copy;
  if (copy.Assign(shapes) != Status::kOk) return nullptr;
  return MakeOperator([=, both = std::move(copy)](const Arguments& arguments) {
    const Shape from(Ints(both).first(rank));
    const Shape to(Ints(both).subspan(rank));
    if (to.empty()) return;
    constexpr Cost kDivision = 16;
    // Narrow divisions are several times as quick.
    const auto reshape =
        from.count() <= kMaxCount ? ReshapeBatch<uint32_t> : ReshapeBatch<uint64_t>;
    ForEachBatch(count, kDivision * to.rank(), [&](size_t first, size_t rows) {
      reshape(arguments.input<int32_t>() + first * from.size(), rows, from, to,
              arguments.output<int32_t>() + first * to.size());
    });
  });
}

}  // namespace kernels::ops
