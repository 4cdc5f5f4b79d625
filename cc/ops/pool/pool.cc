#include "cc/ops/pool/pool.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "cc/ops/pool/reducers.h"
#include "cc/ops/reduce/reduce.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using pool::Taps;
using simd::kLanes;

// The most taps of one window that can be inside the input.
int32_t MostTaps(const WindowAxis& axis) { return std::min(axis.filter, axis.in); }

// Whether to reduce each input row along its width once, and then reduce those results. That pays
// where windows share rows. Large windows always do, which also keeps their sums accurate.
bool PrefersTwoPasses(const Pooling& pooling) {
  constexpr int64_t kLargeWindow = 64;
  constexpr int64_t kCostOfStore = 2;
  const int64_t height = MostTaps(pooling.rows);
  const int64_t width = MostTaps(pooling.columns);
  if (height * MostTaps(pooling.planes) == 1 || width == 1) return false;
  const int64_t new_rows = std::min<int64_t>(pooling.rows.stride, height);
  return height * width > kLargeWindow ||
         new_rows * (width + kCostOfStore) + height < height * width;
}

// Whether one window covers the whole input.
bool IsGlobal(const Pooling& pooling) {
  return std::ranges::all_of(
      std::array{pooling.planes, pooling.rows, pooling.columns}, [](const WindowAxis& axis) {
        return axis.out == 1 && axis.in > 0 && axis.Taps(0).size() == axis.in;
      });
}

// Pools one output row at a time, from the list of input rows that its windows cover.
template <typename Reducer>
class RowPooler {
 public:
  using In = Reducer::In;
  using Out = Reducer::Out;

  RowPooler(const Pooling& pooling, const Reducer& reducer, const In** tap_storage)
      : columns_(pooling.columns),
        interior_(columns_.Interior()),
        channels_(pooling.channels),
        reducer_(reducer),
        taps_(tap_storage) {}

  void Pool(Taps<Reducer> rows, Out* out) const {
    if (rows.empty()) return simd::Fill(out, columns_.out * channels_, reducer_.empty);
    for (int32_t column = 0; column < columns_.out;) {
      const bool inside = interior_.contains(column);
      const int32_t pixels = inside ? interior_.size() : 1;
      const Range window = inside ? Range{0, columns_.filter} : columns_.Taps(column);
      if (window.empty()) {
        simd::Fill(out + column * channels_, channels_, reducer_.empty);
      } else {
        PoolPixels(ListTaps(rows, column, window), pixels, out + column * channels_);
      }
      column += pixels;
    }
  }

 private:
  Taps<Reducer> ListTaps(Taps<Reducer> rows, int32_t column, Range window) const {
    const In** next = taps_;
    for (const In* row : rows) {
      for (int32_t tap = window.begin; tap < window.end; ++tap) {
        *next++ = row + columns_.Input(column, tap) * channels_;
      }
    }
    return {taps_, next};
  }

  void PoolPixels(Taps<Reducer> taps, size_t pixels, Out* out) const {
    const size_t step = columns_.stride * channels_;
    if (columns_.stride == 1 || pixels == 1) {
      pool::ReduceRuns(reducer_, taps, {1, pixels * channels_, 0}, out);
    } else if (channels_ < kLanes && columns_.stride <= kLanes) {
      PoolNarrowPixels(taps, pixels, out);
    } else {
      pool::ReduceRuns(reducer_, taps, {pixels, channels_, step}, out);
    }
  }

  // Too few channels to fill a vector: pool at stride 1, with full vectors, and keep what is asked.
  MICRO_KERNEL void PoolNarrowPixels(Taps<Reducer> taps, size_t pixels, Out* out) const {
    constexpr size_t kBlock = 128;
    std::array<Out, kBlock * kLanes * kLanes> dense;
    const size_t channels = channels_;
    const size_t step = columns_.stride * channels;
    for (;; pixels -= kBlock, out += kBlock * channels) {
      const size_t last = std::min(pixels, kBlock) - 1;
      pool::ReduceRuns(reducer_, taps, {1, last * step + channels, 0}, dense.data());
      size_t i = 0;
      // The surplus lanes of each pixel are overwritten by the next.
      for (; i + kLanes <= last; ++i) simd::Store(out + i * channels, simd::Load(&dense[i * step]));
      for (; i <= last; ++i) simd::Copy(&dense[i * step], channels, out + i * channels);
      if (pixels <= kBlock) return;
      for (size_t tap = 0; tap < taps.size(); ++tap) taps_[tap] += kBlock * step;
    }
  }

  WindowAxis columns_;
  Range interior_;
  size_t channels_;
  const Reducer& reducer_;
  const In** taps_;
};

template <typename Reducer>
Status Pool(const Pooling& pooling, const Reducer& prototype, const typename Reducer::In* x,
            typename Reducer::Out* out) {
  using In = Reducer::In;
  constexpr bool kGivesPositions = requires { prototype.origin; };
  const auto& [batch, channels, planes, rows, columns] = pooling;
  const size_t out_count = SaturatingProduct(batch, channels, pooling.out_pixels());
  if (out_count == 0) return Status::kOk;
  if (pooling.in_pixels() == 0) {
    simd::Fill(out, out_count, prototype.empty);
    return Status::kOk;
  }
  const size_t in_row = columns.in * channels;
  const size_t out_row = columns.out * channels;
  const bool two_passes = !kGivesPositions && PrefersTwoPasses(pooling);
  const int32_t most_rows = MostTaps(planes) * MostTaps(rows);
  // A row that has been reduced keeps its slot for as long as windows cover it.
  const int32_t slots_per_plane = std::min(rows.span(), rows.in);
  const int32_t slots = two_passes ? MostTaps(planes) * slots_per_plane : 0;

  ThreadScratch<const In*> lists;
  ThreadScratch<In> reduced_rows;
  const int64_t most_taps = int64_t{MostTaps(columns)} * (two_passes ? 1 : most_rows);
  RETURN_IF_ERROR(lists.Allocate(most_taps + most_rows + slots));
  if (two_passes) RETURN_IF_ERROR(reduced_rows.Allocate(slots, out_row));

  const Cost cost = SaturatingProduct(out_row, most_taps + most_rows + 2) / kLanes;
  ParallelFor(out_count / out_row, cost, [&](size_t begin, size_t end, size_t thread) {
    const In** covered = lists.For(thread);
    const In** slot_sources = covered + most_rows;
    std::fill_n(slot_sources, slots, nullptr);
    Reducer reducer = prototype;
    const RowPooler<Reducer> pooler(pooling, reducer, slot_sources + slots);
    for (size_t item = begin; item < end; ++item) {
      const int32_t row = item % rows.out;
      const int32_t plane = item / rows.out % planes.out;
      const In* volume = x + item / rows.out / planes.out * planes.in * rows.in * in_row;
      if constexpr (kGivesPositions) reducer.origin = volume;
      const Range plane_taps = planes.Taps(plane);
      const Range row_taps = rows.Taps(row);
      size_t count = 0;
      for (int32_t p = plane_taps.begin; p < plane_taps.end; ++p) {
        for (int32_t r = row_taps.begin; r < row_taps.end; ++r) {
          const int32_t y = rows.Input(row, r);
          const In* source = volume + (planes.Input(plane, p) * rows.in + y) * in_row;
          if constexpr (!kGivesPositions) {
            if (two_passes) {
              const size_t slot = (p - plane_taps.begin) * slots_per_plane + y % slots_per_plane;
              In* reduced = reduced_rows.For(thread) + slot * out_row;
              if (slot_sources[slot] != source) pooler.Pool({&source, 1}, reduced);
              slot_sources[slot] = std::exchange(source, reduced);
            }
          }
          covered[count++] = source;
        }
      }
      if (two_passes && count > 0) {
        pool::ReduceRuns(reducer, {covered, count}, {1, out_row, 0}, out + item * out_row);
      } else {
        pooler.Pool({covered, count}, out + item * out_row);
      }
    }
  });
  return Status::kOk;
}

}  // namespace

template <typename T>
Status MaxPool(const Pooling& pooling, const T* x, T* out) {
  return Pool(pooling, pool::Maximum<T>{}, x, out);
}

Status AveragePool(const Pooling& pooling, const float* x, float empty, float* out) {
  if (!IsGlobal(pooling)) return Pool(pooling, pool::Mean{empty}, x, out);
  // A reduction needs no list of taps, and shares even one image among threads.
  const auto pixels = static_cast<int32_t>(pooling.in_pixels());
  const std::array<int32_t, 3> x_shape{pooling.batch, pixels, pooling.channels};
  const std::array<int32_t, 3> out_shape{pooling.batch, 1, pooling.channels};
  return Reduce(Reduction::kMean, DType::kFloat32, x, Shape(x_shape), out, Shape(out_shape));
}

template <typename T>
Status ArgMaxPool(const Pooling& pooling, const T* x, Tie tie, int32_t* positions) {
  return Pool(pooling, pool::ArgMaximum<T>{simd::Splat(tie == Tie::kLast ? -1 : 0)}, x, positions);
}

template <typename T>
Status MaxPoolWithPositions(const Pooling& pooling, const T* x, bool across_batch, T* out,
                            int32_t* positions) {
  const size_t out_size = SaturatingProduct(pooling.out_pixels(), pooling.channels);
  if (out_size == 0) return Status::kOk;
  RETURN_IF_ERROR(ArgMaxPool(pooling, x, Tie::kFirst, positions));
  const size_t in_size = SaturatingProduct(pooling.in_pixels(), pooling.channels);
  ParallelFor(pooling.batch, 2 * Cost{out_size}, [&](size_t begin, size_t end, size_t) {
    for (size_t entry = begin; entry < end; ++entry) {
      const int32_t origin = entry * in_size;
      for (size_t i = entry * out_size; i < (entry + 1) * out_size; ++i) {
        const bool found = positions[i] >= 0;
        out[i] = found ? x[origin + positions[i]] : pool::Maximum<T>{}.empty;
        if (found && across_batch) positions[i] += origin;
      }
    }
  });
  return Status::kOk;
}

template Status MaxPool(const Pooling&, const float*, float*);
template Status MaxPool(const Pooling&, const int32_t*, int32_t*);
template Status ArgMaxPool(const Pooling&, const float*, Tie, int32_t*);
template Status MaxPoolWithPositions(const Pooling&, const float*, bool, float*, int32_t*);
template Status MaxPoolWithPositions(const Pooling&, const int32_t*, bool, int32_t*, int32_t*);

}  // namespace kernels::ops
