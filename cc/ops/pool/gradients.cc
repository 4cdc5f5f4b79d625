#include <algorithm>
#include <cstddef>

#include "cc/ops/pool/pool.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

// Calls `visit(output)` for each output whose window has a tap on `input`, in order.
template <typename Visit>
void ForEachCovering(const WindowAxis& axis, int32_t input, const Visit& visit) {
  const int32_t padded = input + axis.pad;
  if (padded < 0) return;
  const int32_t first = DivideRoundingUp(std::max(0, padded - (axis.span() - 1)), axis.stride);
  const int32_t last = std::min(axis.out - 1, padded / axis.stride);
  for (int32_t output = first; output <= last; ++output) {
    if ((input - axis.Input(output)) % axis.dilation == 0) visit(output);
  }
}

// Adds each pixel of `shares` to the pixels of `dx` that its window covers.
MICRO_KERNEL void SpreadAlongRow(const WindowAxis columns, size_t channels, const float* shares,
                                 float* dx) {
  const Range interior = columns.Interior();
  for (int32_t column = 0; column < columns.out; ++column, shares += channels) {
    const Range taps = interior.contains(column) ? Range{0, columns.filter} : columns.Taps(column);
    for (int32_t tap = taps.begin; tap < taps.end; ++tap) {
      simd::AddScaled(shares, channels, 1, dx + columns.Input(column, tap) * channels);
    }
  }
}

MICRO_KERNEL void AddAtPositions(const float* dy, const int32_t* positions, size_t count,
                                 float* dx) {
  for (size_t i = 0; i < count; ++i) {
    if (positions[i] >= 0) dx[positions[i]] += dy[i];
  }
}

}  // namespace

Status MaxPoolGradient(const Pooling& pooling, const float* x, const float* dy, Tie tie,
                       float* dx) {
  const size_t in_size = SaturatingProduct(pooling.in_pixels(), pooling.channels);
  const size_t out_size = SaturatingProduct(pooling.out_pixels(), pooling.channels);
  if (pooling.batch == 0 || in_size == 0) return Status::kOk;
  Buffer<int32_t> positions;
  RETURN_IF_ERROR(positions.Allocate(pooling.batch, out_size));
  RETURN_IF_ERROR(ArgMaxPool(pooling, x, tie, positions.data()));
  // Windows overlap, so one thread takes a whole entry of the batch.
  ParallelFor(
      pooling.batch, in_size / 4 + 2 * Cost{out_size}, [&](size_t begin, size_t end, size_t) {
        for (size_t entry = begin; entry < end; ++entry) {
          const size_t first = entry * out_size;
          simd::Fill(dx + entry * in_size, in_size, 0);
          AddAtPositions(dy + first, positions.data() + first, out_size, dx + entry * in_size);
        }
      });
  return Status::kOk;
}

Status AveragePoolGradient(const Pooling& pooling, const float* dy, float* dx) {
  const auto& [batch, channels, planes, rows, columns] = pooling;
  const size_t in_count = SaturatingProduct(batch, channels, pooling.in_pixels());
  if (in_count == 0 || pooling.out_pixels() == 0) {
    simd::Fill(dx, in_count, 0);
    return Status::kOk;
  }
  const size_t in_row = columns.in * channels;
  const size_t out_row = columns.out * channels;
  const auto share = static_cast<float>(1.0 / planes.filter / rows.filter / columns.filter);
  ThreadScratch<float> scratch;
  RETURN_IF_ERROR(scratch.Allocate(out_row));
  const Cost cost = in_row + SaturatingProduct(out_row, std::min(columns.filter, columns.in));
  ParallelFor(in_count / in_row, cost, [&](size_t begin, size_t end, size_t thread) {
    float* shares = scratch.For(thread);
    for (size_t item = begin; item < end; ++item) {
      const size_t entry = item / rows.in / planes.in;
      simd::Fill(shares, out_row, 0);
      ForEachCovering(planes, item / rows.in % planes.in, [&](int32_t plane) {
        const float* dy_plane = dy + (entry * planes.out + plane) * rows.out * out_row;
        ForEachCovering(rows, item % rows.in, [&](int32_t row) {
          simd::AddScaled(dy_plane + row * out_row, out_row, share, shares);
        });
      });
      simd::Fill(dx + item * in_row, in_row, 0);
      SpreadAlongRow(columns, channels, shares, dx + item * in_row);
    }
  });
  return Status::kOk;
}

}  // namespace kernels::ops
