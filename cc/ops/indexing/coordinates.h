// Lists of coordinates: matrices with a column for each axis of a shape.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/shape.h"
#include "cc/ops/operator.h"

namespace kernels::ops {

// The position of the first index that is not in [0, limit), or -1.
int32_t FindOutOfRange(Ints indices, int32_t limit);

// The lowest index, if that is negative.
int32_t LowestOrZero(Ints indices);

// The first of `count` rows that has a coordinate outside its axis, or -1.
int32_t FindRowOutside(const int32_t* coordinates, size_t count, Shape shape);

// The row-major position of each row, all of which are inside a shape of at most kMaxCount.
void FlattenCoordinates(const int32_t* coordinates, size_t count, Shape shape, int32_t* positions);

// Turns `count` rows of coordinates inside one shape into those of the same row-major position in
// another. `shapes` has both, of which the first has `rank` axes.
OperatorPtr PrepareReshapeCoordinates(size_t count, Ints shapes, size_t rank);

}  // namespace kernels::ops
