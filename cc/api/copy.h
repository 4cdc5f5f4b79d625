// Kernels that rearrange elements and keep their bits. They take any rank and any numeric dtype,
// which all tensors of a call share. `shape` is that of `x`; other lists have an entry per axis.
#pragma once

#include <cstdint>

#include "cc/api/support/arguments.h"

namespace kernels::api {

// Axis i of `out` is axis `perm[i]` of `x`.
Status Transpose(Input x, Output out, Shape shape, Ints perm);

// Moves channel `(dy * block_size + dx) * out_depth + c` of each pixel to channel `c` at (dy, dx)
// of a square of pixels. `depth` is that of `x`: `out_depth` times the square of `block_size`.
Status DepthToSpace(Input x, Output out, Size batch, Size in_h, Size in_w, Size depth,
                    Positive block_size, Layout layout);

// The box of `size` that starts at `begin`.
Status Slice(Input x, Output out, Shape shape, Ints begin, Shape size);

// `size` indices on each axis, `strides` apart from `begin`. A negative stride goes backwards.
Status StridedSlice(Input x, Output out, Shape shape, Ints begin, Shape size, Ints strides);

// Reverses each axis whose entry in `reversed` is not 0.
Status Reverse(Input x, Output out, Shape shape, Ints reversed);

// Repeats `x` along each axis, `reps` times.
Status Tile(Input x, Output out, Shape shape, Shape reps);

// Adds `before` and `after` elements of `constant_value` on each axis. int8, uint8 and int64 refuse
// one that they cannot hold exactly.
Status PadV2(Input x, Output out, Shape shape, Shape before, Shape after, Real constant_value);

enum class MirrorMode : int32_t { kReflect, kSymmetric };

// Adds `before` and `after` elements of the mirror image on each axis. The symmetric image repeats
// the edge, and the reflected one does not.
Status MirrorPad(Input x, Output out, Shape shape, Shape before, Shape after, MirrorMode mode);

// Joins matrices of `rows` rows side by side. To concatenate or stack on an axis, let `rows` be the
// product of the dimensions before it.
Status Concat(Inputs pieces, Output out, Size rows);

// Cuts a matrix of `rows` rows into pieces that lie side by side, each as wide as its size implies.
// It splits or unstacks on an axis as Concat joins on one.
Status SplitV(Input x, Outputs pieces, Size rows);

}  // namespace kernels::api
