#include "cc/ops/conv/patches.h"

#include <algorithm>

#include "cc/simd/loops.h"

namespace kernels::ops::conv {

Patches::Patches(const Convolution& conv, const float* x)
    : conv_(conv),
      x_(x),
      segment_taps_(conv.columns.dilation == 1 ? conv.columns.filter : 1),
      interior_(conv.columns.Interior()) {}

Status Patches::Prepare() {
  RETURN_IF_ERROR(zeros_.Allocate(segment_length()));
  simd::Fill(zeros_.data(), segment_length(), 0);
  return Status::kOk;
}

ALWAYS_INLINE float* Patches::LocateInLine(const float* line, int32_t tap, Range outputs,
                                           const float** starts, float* scratch) const {
  const WindowAxis& columns = conv_.columns;
  const size_t channels = conv_.in_channels;
  const auto locate_on_edge = [&](int32_t output) -> const float* {
    const int32_t first = columns.Input(output, tap);
    const int32_t begin = std::max(first, 0);
    const int32_t end = std::min(first + segment_taps_, columns.in);
    if (begin >= end) return zeros_.data();
    if (end - begin == segment_taps_) return line + first * channels;
    simd::Fill(scratch, segment_length(), 0);
    simd::Copy(line + begin * channels, (end - begin) * channels,
               scratch + (begin - first) * channels);
    return std::exchange(scratch, scratch + segment_length());
  };
  for (int32_t output = outputs.begin; output < outputs.end;) {
    if (interior_.contains(output)) {
      const int32_t count = std::min(interior_.end, outputs.end) - output;
      gemm::PointAtRows(line + columns.Input(output, tap) * channels, columns.stride * channels,
                        count, starts + (output - outputs.begin));
      output += count;
    } else {
      starts[output - outputs.begin] = locate_on_edge(output);
      ++output;
    }
  }
  return scratch;
}

void Patches::Locate(const gemm::RowRequest& request) const {
  const auto& [batch, channels, out_channels, planes, rows, columns] = conv_;
  float* scratch = request.scratch;
  for (size_t done = 0; done < request.count;) {
    const size_t out_line = (request.first + done) / columns.out;
    const size_t out_plane = out_line / rows.out;
    const size_t image = out_plane / planes.out;
    const int32_t begin = request.first + done - out_line * columns.out;
    const int32_t count = std::min<size_t>(request.count - done, columns.out - begin);

    const float** starts = request.starts + done;
    for (int32_t plane_tap = 0; plane_tap < planes.filter; ++plane_tap) {
      const int32_t plane = planes.Input(out_plane - image * planes.out, plane_tap);
      for (int32_t row_tap = 0; row_tap < rows.filter; ++row_tap) {
        const int32_t row = rows.Input(out_line - out_plane * rows.out, row_tap);
        const bool inside = Range{0, planes.in}.contains(plane) && Range{0, rows.in}.contains(row);
        const size_t line = (image * planes.in + plane) * rows.in + row;
        for (int32_t tap = 0; tap < columns.filter; tap += segment_taps_) {
          if (inside) {
            scratch = LocateInLine(x_ + line * columns.in * channels, tap, {begin, begin + count},
                                   starts, scratch);
          } else {
            gemm::PointAtRows(zeros_.data(), 0, count, starts);
          }
          starts += request.stride;
        }
      }
    }
    done += count;
  }
}

}  // namespace kernels::ops::conv
