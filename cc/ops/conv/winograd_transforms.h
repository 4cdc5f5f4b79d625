// The three transforms of Winograd's algorithm, over a tile of 6×6 pixels or over six lines.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cc/ops/gemm/destination.h"

namespace kernels::ops::conv::winograd {

constexpr int32_t kSide = 6;
constexpr int32_t kPoints = kSide * kSide;

// The side of the outputs of a tile, for a filter of side 3 or 5.
constexpr int32_t OutputSide(int32_t filter_side) { return kSide + 1 - filter_side; }

// Fills the matrix that takes a filter's taps to its points, along one or two `axes`.
void FilterTransform(int32_t filter_side, int32_t axes, float* matrix);

// From pixels whose lines are `line_stride` apart to [kPoints, channels]. At least four channels.
void TransformInput(const float* pixels, size_t line_stride, size_t channels, float* points);

// The way back, to pixels of `out.row_stride` channels, which are at least four. It takes no
// addend. Returns false if a sum is not finite, and may if one comes close to overflow.
bool TransformOutput(int32_t filter_side, const float* points, const gemm::Destination& out,
                     size_t line_stride);

// From `length` values of each of the `lines` to lines of points, which may be the same memory.
void TransformInputLines(const std::array<const float*, kSide>& lines, size_t length, float* points,
                         size_t line_stride);

// The way back, in place, for adjacent lines. It returns what TransformOutput does.
bool TransformOutputLines(int32_t filter_side, float* points, size_t length);

}  // namespace kernels::ops::conv::winograd
