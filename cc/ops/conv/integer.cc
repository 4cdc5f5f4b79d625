// Convolution of int32 volumes, which wraps round. Each line of the output sums a product for each
// tap.
#include "cc/ops/conv/algorithms.h"
#include "cc/ops/gemm/strided.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv {
namespace {

// Adds to `out` what a line of the filter makes of a line of the input.
void AddLine(const Convolution& conv, const int32_t* x, const int32_t* filter, int32_t* out) {
  const WindowAxis& columns = conv.window.columns;
  for (int32_t tap = 0; tap < columns.filter; ++tap) {
    const Range outputs = columns.Outputs(tap);
    if (outputs.empty()) continue;
    gemm::MultiplyStrided<int32_t>(
        {.left = {x + columns.Input(outputs.begin, tap) * conv.in_channels,
                  columns.stride * conv.in_channels},
         .right = {filter + tap * conv.in_channels * conv.out_channels, conv.out_channels},
         .out = {out + outputs.begin * conv.out_channels, conv.out_channels},
         .rows = static_cast<size_t>(outputs.size()),
         .depth = conv.in_channels,
         .columns = conv.out_channels,
         .accumulates = true});
  }
}

void ConvolveLine(const Convolution& conv, const Arguments& arguments, size_t line) {
  const auto& [planes, rows, columns] = conv.window;
  const size_t image = line / rows.out / planes.out;
  const int32_t out_plane = line / rows.out % planes.out;
  const int32_t out_row = line % rows.out;
  int32_t* out = arguments.output<int32_t>() + line * columns.out * conv.out_channels;
  simd::Fill(out, columns.out * conv.out_channels, 0);
  const Range plane_taps = planes.Taps(out_plane);
  const Range row_taps = rows.Taps(out_row);
  for (int32_t plane_tap = plane_taps.begin; plane_tap < plane_taps.end; ++plane_tap) {
    const size_t plane = image * planes.in + planes.Input(out_plane, plane_tap);
    for (int32_t row_tap = row_taps.begin; row_tap < row_taps.end; ++row_tap) {
      const size_t in_line = plane * rows.in + rows.Input(out_row, row_tap);
      const size_t first_tap = (plane_tap * rows.filter + row_tap) * columns.filter;
      AddLine(conv, arguments.input<int32_t>(0) + in_line * columns.in * conv.in_channels,
              arguments.input<int32_t>(1) + first_tap * conv.in_channels * conv.out_channels, out);
    }
  }
}

}  // namespace

OperatorPtr PrepareInteger(const Convolution& conv) {
  DCHECK(conv.groups == 1);
  return MakeOperator([conv](const Arguments& arguments) {
    const int32_t width = conv.window.columns.out;
    const Cost line_cost = SaturatingProduct(width, conv.patch_size(), conv.out_channels) / 2;
    ParallelFor(conv.out_pixels() / width, line_cost, [&](size_t begin, size_t end, size_t) {
      for (size_t line = begin; line < end; ++line) ConvolveLine(conv, arguments, line);
    });
  });
}

}  // namespace kernels::ops::conv
