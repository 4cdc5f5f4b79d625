#include <algorithm>
#include <array>

#include "cc/ops/conv/forward.h"
#include "cc/ops/conv/gradients.h"
#include "cc/ops/gemm/product.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv {
namespace {

constexpr int32_t kReversedArrangement = 1;

// The same window, seen from the other side.
WindowAxis Reversed(const WindowAxis& axis) {
  return {axis.out, axis.in, axis.filter, 1, axis.dilation, axis.span() - 1 - axis.pad};
}

// At stride 1 the gradient is itself a convolution, with taps reversed and channels exchanged.
Status ConvolveReversed(const Convolution& conv, const float* dy, const Weights& filter,
                        float* dx) {
  const size_t taps = conv.taps();
  const size_t tap_size = conv.in_channels * conv.out_channels;
  const auto reverse = [&](float* reversed) {
    for (size_t tap = 0; tap < taps; ++tap) {
      gemm::Transpose(filter.data + tap * tap_size, conv.out_channels, conv.in_channels,
                      conv.out_channels, reversed + (taps - 1 - tap) * tap_size, conv.in_channels);
    }
  };
  const CacheKey key{"reversed filter",
                     {static_cast<int32_t>(taps), static_cast<int32_t>(conv.in_channels)}};
  CacheLease reversed;
  Epilogue none;
  RETURN_IF_ERROR(reversed.AcquirePacked(*filter.source, key, taps * tap_size, reverse));
  RETURN_IF_ERROR(none.Prepare({}, conv.in_channels));
  return Forward({conv.batch, conv.out_channels, conv.in_channels, Reversed(conv.planes),
                  Reversed(conv.rows), Reversed(conv.columns)},
                 DType::kFloat32, dy, {reversed.get<float>(), filter.source, kReversedArrangement},
                 none, dx);
}

// Calls `visit(tap, output)` for each window that reads `input`.
void ForEachReader(const WindowAxis& axis, int32_t input,
                   FunctionRef<void(int32_t, int32_t)> visit) {
  for (int32_t tap = 0; tap < axis.filter; ++tap) {
    const int32_t position = input - axis.Input(0, tap);
    if (position < 0) return;
    const int32_t output = position / axis.stride;
    if (output < axis.out && position % axis.stride == 0) visit(tap, output);
  }
}

// Adds to a line of `dx` what a line of `dy` sends it through a line of the filter: a product for
// each tap, whose rows land a stride apart.
void AddLine(const Convolution& conv, const float* dy, gemm::PackedMatrix tap_weights, float* dx) {
  const WindowAxis& columns = conv.columns;
  std::array<const float*, 16 * gemm::kTileRows> starts;
  for (int32_t tap = 0; tap < columns.filter; ++tap) {
    for (Range outputs = columns.Outputs(tap); !outputs.empty();) {
      const size_t count = std::min<size_t>(outputs.size(), starts.size());
      gemm::PointAtRows(dy + outputs.begin * conv.out_channels, conv.out_channels, count,
                        starts.data());
      gemm::MultiplyBlock({starts.data(), count, conv.out_channels}, tap_weights,
                          {.data = dx + columns.Input(outputs.begin, tap) * conv.in_channels,
                           .row_stride = columns.stride * conv.in_channels,
                           .write = gemm::Write::kAdd});
      outputs.begin += count;
    }
    tap_weights.data += conv.in_channels * conv.out_channels;
  }
}

// Each line of `dx` collects its own sums, so that no two threads write to one place.
Status CollectLines(const Convolution& conv, const float* dy, const Weights& filter, float* dx) {
  const auto& [batch, in_channels, out_channels, planes, rows, columns] = conv;
  PackedWeights packed;
  RETURN_IF_ERROR(packed.Acquire(filter, out_channels, in_channels, true, conv.taps()));

  const size_t lines = batch * planes.in * rows.in;
  const size_t line_size = columns.in * in_channels;
  const auto collect = [&](size_t line) {
    const size_t image = line / rows.in / planes.in;
    simd::Fill(dx + line * line_size, line_size, 0);
    ForEachReader(planes, line / rows.in % planes.in, [&](size_t plane_tap, size_t out_plane) {
      ForEachReader(rows, line % rows.in, [&](size_t row_tap, size_t out_row) {
        const size_t out_line = (image * planes.out + out_plane) * rows.out + out_row;
        const size_t first_tap = (plane_tap * rows.filter + row_tap) * columns.filter;
        gemm::PackedMatrix weights = packed.first();
        weights.data += first_tap * in_channels * out_channels;
        AddLine(conv, dy + out_line * columns.out * out_channels, weights, dx + line * line_size);
      });
    });
  };
  const Cost total = gemm::CostOfProducts(SaturatingProduct(conv.out_count(), conv.patch_size()));
  ParallelFor(lines, total / lines + line_size, [&](size_t begin, size_t end, size_t) {
    for (size_t line = begin; line < end; ++line) collect(line);
  });
  return Status::kOk;
}

}  // namespace

Status InputGradient(const Convolution& conv, const float* dy, const Weights& filter, float* dx) {
  // Reversed, a window that is mostly outside `dy` would mostly multiply padding.
  const bool reversible = conv.EveryAxis([](const WindowAxis& axis) {
    return axis.stride == 1 && axis.pad >= 0 && axis.pad < axis.span() && axis.span() <= axis.out &&
           axis.in <= axis.out + axis.span();
  });
  return reversible ? ConvolveReversed(conv, dy, filter, dx) : CollectLines(conv, dy, filter, dx);
}

}  // namespace kernels::ops::conv
