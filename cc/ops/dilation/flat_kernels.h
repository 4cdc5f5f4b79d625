// The two loops of the flat path. All else in it counts in bytes, and serves any type of value.
#pragma once

#include <cstddef>
#include <span>

#include "cc/base/dtype.h"
#include "cc/ops/dilation/values.h"

namespace kernels::ops {

// Either loop may read and write up to this many bytes beyond a plane of scratch.
constexpr size_t kFlatStepBytes = 128;

// Rows of an image, on their way into a plane of scratch.
struct RowsToStage {
  const std::byte* from;
  size_t from_pitch;
  // Nothing from here on may be read.
  const std::byte* from_end;
  size_t rows;
  size_t bytes;
  // The filter's level, repeated along a row.
  const std::byte* levels;
  std::byte* to;
  size_t to_pitch;
};

struct FlatKernels {
  // Makes each value the candidate that the level makes of it, and fills the rest of each row's
  // pitch with a value that never wins.
  void (*stage)(const RowsToStage& rows);

  // Stores the extreme of the arrays at `offsets` from `base`. The first wins a tie. `bytes` is at
  // least kFlatStepBytes. `out` may be one of the arrays. It may also overlap those that start
  // later, if `bytes` is a multiple of kFlatStepBytes.
  void (*combine)(const std::byte* base, std::span<const size_t> offsets, size_t bytes,
                  std::byte* out);
};

FlatKernels FlatKernelsFor(DType dtype, Extreme extreme);

}  // namespace kernels::ops
