// Lists of coordinates: matrices with a column for each axis of a shape.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/shape.h"

namespace kernels::ops {

// The first of `count` rows that has a coordinate outside its axis, or -1.
int32_t FindRowOutside(const int32_t* coordinates, size_t count, Shape shape);

// The row-major position of each row, all of which are inside a shape of at most kMaxCount.
void FlattenCoordinates(const int32_t* coordinates, size_t count, Shape shape, int32_t* positions);

// Turns coordinates inside `from` into those of the same row-major position in `to`.
void ReshapeCoordinates(const int32_t* in, size_t count, Shape from, Shape to, int32_t* out);

}  // namespace kernels::ops
