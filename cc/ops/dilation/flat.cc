#include "cc/ops/dilation/flat.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "cc/ops/dilation/candidates.h"

namespace kernels::ops {
namespace {

using simd::Vec;

// The pixels from the first tap of the first output to the last tap of the last.
int32_t PaddedWidth(const WindowAxis& columns) {
  return (columns.out - 1) * columns.stride + columns.span();
}

// Costs in cycles for each vector of one channel. A pass over a row takes about 1.5.
int64_t FlatCost(const Window2D& window) {
  const int64_t rows = std::min<int64_t>(window.in_h, int64_t{window.out_h} * window.filter_h);
  const int64_t passes = 1 + std::bit_width(static_cast<uint32_t>(window.filter_w - 1));
  const int64_t along = SaturatingProduct(rows + 1, PaddedWidth(window.columns()), passes);
  return (along + SaturatingProduct(2 * rows + window.out_h, window.out_w)) * 3 / 2;
}

int64_t DirectCost(const Window2D& window) {
  const int64_t taps = SaturatingProduct(std::min(window.filter_h, window.in_h), window.filter_w);
  return SaturatingProduct(taps + 2, window.out_h, window.out_w);
}

// `first` wins a tie, which tells zeros of different signs apart. `out` may be `first` or `second`.
template <typename T>
MICRO_KERNEL void KeepGreater(const T* first, const T* second, size_t count, T* out) {
  simd::Transform(
      count, out, [](Vec<T> a, Vec<T> b) { return simd::KeepGreater(a, b); }, first, second);
}

// Adds the filter before any maximum is taken, because integer sums wrap, and drops NaN.
template <typename T>
MICRO_KERNEL void AddFilter(const T* input, const T* weights, size_t count, T* out) {
  const auto candidate = [](Vec<T> x, Vec<T> weight) {
    return simd::KeepGreater(simd::Splat(kLowest<T>), simd::Add(x, weight));
  };
  simd::Transform(count, out, candidate, input, weights);
}

// The maximum along a row. Each pass doubles the number of taps that a pixel has seen.
template <typename T>
void DilateRow(const Dilation<T>& dilation, const T* input, const T* weights, T* padded, T* out) {
  const WindowAxis columns = dilation.window.columns();
  const size_t depth = dilation.depth;
  const int32_t width = PaddedWidth(columns);
  const size_t left = std::min(columns.pad, width);
  const size_t inside = std::min<size_t>(columns.in, width - left);
  simd::Fill(padded, left * depth, kLowest<T>);
  AddFilter(input, weights, inside * depth, padded + left * depth);
  simd::Fill(padded + (left + inside) * depth, (width - left - inside) * depth, kLowest<T>);

  size_t length = width * depth;
  int32_t seen = 1;
  do {
    const int32_t more = std::min(seen, columns.filter - seen);
    const size_t distance = more * columns.dilation * depth;
    seen += more;
    length -= distance;
    const bool is_result = seen == columns.filter && columns.stride == 1;
    KeepGreater(padded, padded + distance, length, is_result ? out : padded);
  } while (seen < columns.filter);

  if (columns.stride == 1) return;
  for (size_t i = 0; i < static_cast<size_t>(columns.out); ++i) {
    simd::Copy(padded + i * columns.stride * depth, depth, out + i * depth);
  }
}

// The maximum of a sliding window of rows, in three passes for each row whatever its height.
// Rows before `split_` hold the maximum from themselves up to it; `newer_` holds that of the rest.
template <typename T>
class RowQueue {
 public:
  // `storage` holds `capacity + 1` rows.
  RowQueue(T* storage, int32_t capacity, size_t length)
      : storage_(storage),
        newer_(storage + capacity * length),
        capacity_(capacity),
        length_(length) {}

  // Windows must move forwards and not be empty. `produce(index, row)` fills in a row.
  template <typename Produce>
  void Maximum(Range window, const Produce& produce, T* out) {
    const bool has_older = window.begin < split_;
    for (end_ = std::max(end_, window.begin); end_ < window.end; ++end_) {
      produce(end_, Row(end_));
      if (has_older) KeepGreater(end_ == split_ ? Row(end_) : newer_, Row(end_), length_, newer_);
    }
    if (!has_older) {
      for (int32_t i = end_ - 2; i >= window.begin; --i) {
        KeepGreater(Row(i), Row(i + 1), length_, Row(i));
      }
      split_ = end_;
    }
    const T* older = Row(window.begin);
    KeepGreater(older, end_ > split_ ? newer_ : older, length_, out);
  }

 private:
  T* Row(int32_t index) const { return storage_ + index % capacity_ * length_; }

  T* storage_;
  T* newer_;
  int32_t capacity_;
  size_t length_;
  int32_t split_ = 0;
  int32_t end_ = 0;
};

}  // namespace

template <typename T>
bool PrefersFlatDilation(const Dilation<T>& dilation) {
  const size_t other_taps = static_cast<size_t>(dilation.taps() - 1) * dilation.depth;
  return dilation.window.in_h > 0 && FlatCost(dilation.window) < DirectCost(dilation.window) &&
         std::memcmp(dilation.filter, dilation.filter + dilation.depth, other_taps * sizeof(T)) ==
             0;
}

template <typename T>
Status DilateFlat(const Dilation<T>& dilation, T* out) {
  const WindowAxis rows = dilation.window.rows();
  const size_t length = dilation.out_row_length();
  const int32_t capacity = std::min(rows.filter, DivideRoundingUp(rows.in, rows.dilation));
  Buffer<T> weights;
  ThreadScratch<T> padded;
  ThreadScratch<T> queued;
  RETURN_IF_ERROR(weights.Allocate(dilation.in_row_length()));
  RETURN_IF_ERROR(padded.Allocate(PaddedWidth(dilation.window.columns()), dilation.depth));
  RETURN_IF_ERROR(queued.Allocate(capacity + 1, length));
  for (size_t i = 0; i < dilation.in_row_length(); i += dilation.depth) {
    simd::Copy(dilation.filter, dilation.depth, &weights[i]);
  }

  // Output rows this far apart read input rows a whole number of dilations apart: one queue's.
  const int32_t cycle = rows.dilation / std::gcd(rows.stride, rows.dilation);
  const auto dilate_rows = [&](size_t image, int32_t first, int32_t end, size_t thread) {
    RowQueue<T> queue(queued.For(thread), capacity, length);
    for (int64_t row = first; row < end; row += cycle) {
      T* out_row = out + (image * rows.out + row) * length;
      const Range taps = rows.Taps(row);
      if (taps.empty()) {
        simd::Fill(out_row, length, kLowest<T>);
        continue;
      }
      const int32_t top = rows.Input(row, taps.begin);
      const auto produce = [&](int32_t index, T* to) {
        const size_t in_row = index * rows.dilation + top % rows.dilation;
        DilateRow(dilation, dilation.image(image) + in_row * dilation.in_row_length(),
                  weights.data(), padded.For(thread), to);
      };
      queue.Maximum({top / rows.dilation, top / rows.dilation + taps.size()}, produce, out_row);
    }
  };

  // A task's first window is filled from nothing, so bands are several windows tall.
  const int32_t bands = std::clamp(rows.out / capacity / 2, 1, 2 * ThreadCount());
  const Cost band_cost =
      SaturatingProduct(FlatCost(dilation.window), dilation.depth) / simd::kLanes / bands;
  ParallelFor(dilation.batch * bands, band_cost, [&](size_t begin, size_t end, size_t thread) {
    for (size_t band = begin; band < end; ++band) {
      const Range share = Share(rows.out, band % bands, bands);
      for (int32_t phase = 0; phase < std::min(cycle, share.size()); ++phase) {
        dilate_rows(band / bands, share.begin + phase, share.end, thread);
      }
    }
  });
  return Status::kOk;
}

template bool PrefersFlatDilation(const Dilation<float>&);
template bool PrefersFlatDilation(const Dilation<int32_t>&);
template Status DilateFlat(const Dilation<float>&, float*);
template Status DilateFlat(const Dilation<int32_t>&, int32_t*);

}  // namespace kernels::ops
