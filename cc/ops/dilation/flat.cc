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

// In cycles for one image. A pass over a row takes about 1.5 for each vector, and some to start.
int64_t FlatCost(const Dilation& dilation) {
  constexpr int64_t kPassStart = 24;
  const auto& [planes, rows, columns] = dilation.window;
  const auto pass = [&](int64_t pixels) {
    return kPassStart + SaturatingProduct(pixels, dilation.depth) * 3 / 2 / simd::kLanes;
  };
  const int64_t in_rows = std::min<int64_t>(rows.in, int64_t{rows.out} * rows.filter);
  const int64_t passes = 1 + std::bit_width(static_cast<uint32_t>(columns.filter - 1));
  return SaturatingProduct(in_rows + 1, passes, pass(PaddedWidth(columns))) +
         SaturatingProduct(2 * in_rows + rows.out, pass(columns.out));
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
void DilateRow(const Dilation& dilation, const T* input, const T* weights, T* padded, T* out) {
  const WindowAxis columns = dilation.window.columns;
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

template <typename T>
class FlatDilation final : public Operator {
 public:
  explicit FlatDilation(const Dilation& dilation) : dilation_(dilation) {
    const WindowAxis& rows = dilation.window.rows;
    capacity_ = std::min(rows.filter, DivideRoundingUp(rows.in, rows.dilation));
    // A task's first window is filled from nothing, so bands are several windows tall.
    bands_ = std::clamp(rows.out / capacity_ / 2, 1, 2 * ThreadCount());
    band_cost_ = FlatCost(dilation) / bands_;
    const int32_t threads = ThreadsFor(dilation.batch * bands_, band_cost_);
    ScratchLayout& layout = scratch();
    weights_ = layout.Add<T>(dilation.in_row_length());
    padded_ = layout.AddPerThread<T>(threads, PaddedWidth(dilation.window.columns), dilation.depth);
    queued_ = layout.AddPerThread<T>(threads, capacity_ + 1, dilation.out_row_length());
  }

  void Run(const Arguments& arguments) const override {
    for (size_t i = 0; i < dilation_.in_row_length(); i += dilation_.depth) {
      simd::Copy(arguments.input<T>(1), dilation_.depth, weights_.In(arguments.scratch) + i);
    }
    const WindowAxis& rows = dilation_.window.rows;
    ParallelFor(dilation_.batch * bands_, band_cost_, [&](size_t begin, size_t end, size_t thread) {
      for (size_t band = begin; band < end; ++band) {
        const Range share = Share(rows.out, band % bands_, bands_);
        for (int32_t phase = 0; phase < std::min(cycle(), share.size()); ++phase) {
          DilateRows(arguments, band / bands_, {share.begin + phase, share.end}, thread);
        }
      }
    });
  }

 private:
  // Output rows this far apart read input rows a whole number of dilations apart: one queue's.
  int32_t cycle() const {
    const WindowAxis& rows = dilation_.window.rows;
    return rows.dilation / std::gcd(rows.stride, rows.dilation);
  }

  // Makes every cycle()-th row of `range`.
  void DilateRows(const Arguments& arguments, size_t image, Range range, size_t thread) const {
    const WindowAxis rows = dilation_.window.rows;
    const size_t length = dilation_.out_row_length();
    const T* x = arguments.input<T>(0) + image * dilation_.image_length();
    RowQueue<T> queue(queued_.In(arguments.scratch, thread), capacity_, length);
    for (int64_t row = range.begin, step = cycle(); row < range.end; row += step) {
      T* out_row = arguments.output<T>() + (image * rows.out + row) * length;
      const Range taps = rows.Taps(row);
      if (taps.empty()) {
        simd::Fill(out_row, length, kLowest<T>);
        continue;
      }
      const int32_t top = rows.Input(row, taps.begin);
      const auto produce = [&](int32_t index, T* to) {
        const size_t in_row = index * rows.dilation + top % rows.dilation;
        DilateRow(dilation_, x + in_row * dilation_.in_row_length(), weights_.In(arguments.scratch),
                  padded_.In(arguments.scratch, thread), to);
      };
      queue.Maximum({top / rows.dilation, top / rows.dilation + taps.size()}, produce, out_row);
    }
  }

  Dilation dilation_;
  int32_t capacity_;
  int32_t bands_;
  Cost band_cost_;
  // The filter's one value for each channel, repeated along a row of the input.
  ScratchArray<T> weights_;
  ScratchArray<T> padded_;
  ScratchArray<T> queued_;
};

}  // namespace

Cycles CostOfFlatDilation(const Dilation& dilation) {
  if (dilation.window.rows.in == 0) return kUnfit;
  return static_cast<Cycles>(FlatCost(dilation)) * dilation.batch;
}

bool IsFlat(const Dilation& dilation, const void* filter) {
  const size_t tap_bytes = dilation.depth * SizeOf(dilation.dtype);
  const auto* second_tap = static_cast<const std::byte*>(filter) + tap_bytes;
  return std::memcmp(filter, second_tap, (dilation.taps() - 1) * tap_bytes) == 0;
}

OperatorPtr PrepareFlatDilation(const Dilation& dilation) {
  if (dilation.dtype == DType::kFloat32) return OperatorPtr(new FlatDilation<float>(dilation));
  return OperatorPtr(new FlatDilation<int32_t>(dilation));
}

}  // namespace kernels::ops
