#include "cc/ops/conv/im2col.h"

#include <algorithm>
#include <utility>

#include "cc/simd/loops.h"

namespace kernels::ops::conv {

void Im2col::Prepare(const Convolution& conv, ScratchLayout& scratch) {
  window_ = conv.window;
  channels_ = conv.in_channels;
  segment_taps_ = TapsPerSegment(conv);
  segments_ = conv.taps() / segment_taps_;
  segment_length_ = segment_taps_ * conv.group_inputs();
  interior_ = window_.columns.Interior();
  zeros_ = scratch.Add<float>(segment_length_);
}

void Im2col::FillPadding(std::byte* scratch) const {
  simd::Fill(zeros_.In(scratch), segment_length_, 0);
}

ALWAYS_INLINE void Im2col::LocateInLine(const float* line, const float* zeros, int32_t tap,
                                        Range outputs, const float** pointers,
                                        float*& copies) const {
  const WindowAxis& columns = window_.columns;
  const auto locate_on_edge = [&](int32_t output) -> const float* {
    const int32_t first = columns.Input(output, tap);
    const int32_t begin = std::max(first, 0);
    const int32_t end = std::min(first + segment_taps_, columns.in);
    if (begin >= end) return zeros;
    if (end - begin == segment_taps_) return line + first * channels_;
    simd::Fill(copies, segment_length_, 0);
    simd::Copy(line + begin * channels_, (end - begin) * channels_,
               copies + (begin - first) * channels_);
    return std::exchange(copies, copies + segment_length_);
  };
  for (int32_t output = outputs.begin; output < outputs.end;) {
    if (interior_.contains(output)) {
      const int32_t count = std::min(interior_.end, outputs.end) - output;
      gemm::PointAt(line + columns.Input(output, tap) * channels_, columns.stride * channels_,
                    count, pointers + (output - outputs.begin));
      output += count;
    } else {
      pointers[output - outputs.begin] = locate_on_edge(output);
      ++output;
    }
  }
}

void Im2col::Locate(const float* x, std::byte* scratch, const gemm::RowRequest& request) const {
  const auto& [planes, rows, columns] = window_;
  const float* zeros = zeros_.In(scratch);
  float* copies = request.copies;
  int32_t begin = request.rows.first % columns.out;
  int32_t out_row = request.rows.first / columns.out % rows.out;
  int32_t out_plane = request.rows.first / columns.out / rows.out % planes.out;
  size_t image = request.rows.first / columns.out / rows.out / planes.out;
  for (size_t done = 0; done < request.rows.count; begin = 0) {
    const int32_t count = std::min<size_t>(request.rows.count - done, columns.out - begin);
    const float** pointers = request.pointers + done;
    for (int32_t plane_tap = 0; plane_tap < planes.filter; ++plane_tap) {
      const int32_t plane = planes.Input(out_plane, plane_tap);
      for (int32_t row_tap = 0; row_tap < rows.filter; ++row_tap) {
        const int32_t row = rows.Input(out_row, row_tap);
        const bool inside = Range{0, planes.in}.contains(plane) && Range{0, rows.in}.contains(row);
        const size_t line = (image * planes.in + plane) * rows.in + row;
        for (int32_t tap = 0; tap < columns.filter; tap += segment_taps_) {
          if (inside) {
            LocateInLine(x + line * columns.in * channels_, zeros, tap, {begin, begin + count},
                         pointers, copies);
          } else {
            gemm::PointAt(zeros, 0, count, pointers);
          }
          pointers += request.stride;
        }
      }
    }
    done += count;
    if (++out_row < rows.out) continue;
    out_row = 0;
    if (++out_plane < planes.out) continue;
    out_plane = 0;
    ++image;
  }
}

}  // namespace kernels::ops::conv
