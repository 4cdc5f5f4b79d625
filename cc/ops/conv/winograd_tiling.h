// The two ways in which Winograd's algorithm cuts an image up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cc/ops/conv/convolution.h"
#include "cc/ops/gemm/destination.h"
#include "cc/ops/gemm/packing.h"

namespace kernels::ops::conv::winograd {

struct Tiling;

// What one thread works with.
struct Job {
  const Convolution& conv;
  const Tiling& tiling;
  const float* x;
  // A packed matrix for each point.
  const float* weights;
  gemm::Destination out;
  const Epilogue::Bound& epilogue;
  float* scratch;
};

struct Tiling {
  // Along how many axes the filter is transformed. The taps along any other stay in the matrices.
  int32_t axes;
  size_t points;
  gemm::PackedLayout layout;
  // Of the whole convolution, with its transforms counted as so many of a GEMM's.
  double multiply_adds;

  // A block is some tiles or columns, and an item of the parallel loop.
  size_t block_size;
  size_t blocks;
  int64_t scratch_floats;
  // Returns whether all the sums were finite.
  bool (*convolve_block)(const Job& job, size_t block);
};

// These are for a planar filter that is 3 or 5 high, and moves down a row at a time.

// For a square filter. A tile of 6×6 inputs gives 4×4 or 2×2 outputs for 36 products a pair of
// channels, in place of 144 or 100.
std::optional<Tiling> SquareTiling(const Convolution& conv);

// For a filter of any width. Six lines give four or two for six convolutions along a line, in place
// of twelve or ten. That saves less, but its transforms are cheap even with few channels.
std::optional<Tiling> LineTiling(const Convolution& conv);

}  // namespace kernels::ops::conv::winograd
