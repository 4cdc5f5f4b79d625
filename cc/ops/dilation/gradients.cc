// Both gradients find the winning tap of each output with vectors, then send `dy` there.
#include <algorithm>
#include <type_traits>

#include "cc/ops/dilation/candidates.h"
#include "cc/ops/dilation/dilation.h"
#include "cc/ops/window/reduce_taps.h"

namespace kernels::ops {
namespace {

using simd::Vec;

// A winner is its tap's index plus one, so that this means that no tap won.
constexpr int32_t kNoWinner = 0;

template <typename T>
struct WinningTap {
  struct State {
    Vec<T> best;
    Vec<int32_t> winner;
  };

  // Two registers each, and four more for the weights, the index, the sum and the mask.
  static constexpr int32_t kTile = 4;

  State Start(size_t, size_t) const { return {kLowest<T>, kNoWinner}; }
  ALWAYS_INLINE void Add(State& state, Vec<T> input, Vec<T> weights, const Tap<T>& tap,
                         size_t in_row) const {
    const Vec<T> candidate = sum(input, weights, tap, in_row);
    // Indices only rise, so a maximum selects, in fewer instructions than a blend.
    state.winner = simd::KeepGreater(state.winner, (state.best < candidate) & (tap.index + 1));
    state.best = simd::KeepGreater(state.best, candidate);
  }
  Vec<int32_t> Finish(State state) const { return state.winner; }

  CandidateSum<T> sum;
};

template <typename T>
class Winners {
 public:
  explicit Winners(const Dilation<T>& dilation) : dilation_(dilation), candidates_(dilation) {}

  Status Prepare() {
    RETURN_IF_ERROR(candidates_.Prepare());
    return rows_.Allocate(dilation_.out_row_length());
  }

  Cost row_cost() const { return 3 * candidates_.row_cost(); }

  const int32_t* Find(size_t image, int32_t out_row, size_t thread) const {
    ReduceTaps(WinningTap<T>{candidates_.sum()}, candidates_.TapsOf(image, out_row, thread),
               candidates_.group(), dilation_.window.out_w, rows_.For(thread));
    return rows_.For(thread);
  }

 private:
  const Dilation<T>& dilation_;
  Candidates<T> candidates_;
  ThreadScratch<int32_t> rows_;
};

// Integer sums wrap.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint32_t, T>;

// The part of one image's gradient that a thread owns.
template <typename T>
struct Band {
  T* image;
  size_t begin;
  size_t length;
};

// Offsets are unsigned, because a window's corner may lie outside the image: they wrap back in.
template <typename T>
MICRO_KERNEL void ScatterToInput(const Dilation<T>& dilation, int32_t out_row,
                                 const int32_t* winners, const size_t* tap_offsets, const T* dy,
                                 Band<T> band) {
  const WindowAxis columns = dilation.window.columns();
  const size_t depth = dilation.depth;
  const int32_t top = dilation.window.rows().Input(out_row);
  const size_t corner_row = top * dilation.in_row_length() - band.begin;
  const size_t clamped_row =
      std::clamp(top, 0, dilation.window.in_h - 1) * dilation.in_row_length() - band.begin;
  auto* owned = reinterpret_cast<Wrapping<T>*>(band.image + band.begin);
  for (int32_t column = 0; column < columns.out; ++column, winners += depth, dy += depth) {
    const int32_t left = columns.Input(column);
    const size_t corner = corner_row + left * depth;
    for (size_t channel = 0; channel < depth; ++channel) {
      size_t at = corner + tap_offsets[winners[channel]];
      if (winners[channel] == kNoWinner) [[unlikely]] {
        at = clamped_row + std::clamp(left, 0, columns.in - 1) * depth;
      }
      if (at + channel < band.length) owned[at + channel] += dy[channel];
    }
  }
}

// A filter's gradient sums over whole images, which float32 would do poorly.
template <typename T>
using Total = std::conditional_t<std::is_integral_v<T>, uint32_t, double>;

// `totals` has a row of `depth` for each value of a winner.
template <typename T>
MICRO_KERNEL void ScatterToFilter(const int32_t* winners, const T* dy, size_t length, size_t depth,
                                  Total<T>* totals) {
  for (const T* end = dy + length; dy != end; winners += depth, dy += depth) {
    for (size_t channel = 0; channel < depth; ++channel) {
      totals[winners[channel] * depth + channel] += dy[channel];
    }
  }
}

}  // namespace

// A thread owns input rows, and visits in order every output row that can send to them. So no two
// threads write one value, and the order of its additions does not depend on the thread count.
template <typename T>
Status DilationInputGradient(const Dilation<T>& dilation, const T* dy, T* gradient) {
  const WindowAxis rows = dilation.window.rows();
  const size_t row_length = dilation.in_row_length();
  const int64_t count =
      SaturatingProduct(dilation.batch, rows.in, dilation.window.in_w, dilation.depth);
  if (count == 0 || dilation.output_empty()) {
    simd::Fill(gradient, count, 0);
    return Status::kOk;
  }
  Winners<T> winners(dilation);
  Buffer<size_t> tap_offsets;
  RETURN_IF_ERROR(winners.Prepare());
  RETURN_IF_ERROR(tap_offsets.Allocate(int64_t{dilation.taps()} + 1));
  tap_offsets[kNoWinner] = 0;
  const WindowAxis columns = dilation.window.columns();
  for (int32_t tap = 0; tap < dilation.taps(); ++tap) {
    tap_offsets[tap + 1] =
        tap / columns.filter * rows.dilation * row_length +
        tap % columns.filter * columns.dilation * static_cast<size_t>(dilation.depth);
  }

  const auto fill_band = [&](size_t image, Range owned, size_t thread) {
    const Band<T> band{gradient + image * rows.in * row_length, owned.begin * row_length,
                       owned.size() * row_length};
    simd::Fill(band.image + band.begin, band.length, 0);
    for (int32_t row = 0; row < rows.out; ++row) {
      if (std::clamp(rows.Input(row), 0, rows.in - 1) >= owned.end) break;
      if (std::clamp(rows.Input(row, rows.filter - 1), 0, rows.in - 1) < owned.begin) continue;
      ScatterToInput(dilation, row, winners.Find(image, row, thread), tap_offsets.data(),
                     dy + (image * rows.out + row) * dilation.out_row_length(), band);
    }
  };
  // Windows that straddle two bands are worked out twice, so bands are several windows tall.
  const int32_t bands = std::clamp(rows.in / rows.span() / 2, 1, ThreadCount());
  const Cost band_cost = SaturatingProduct(winners.row_cost(), rows.out) / bands;
  ParallelFor(dilation.batch * bands, band_cost, [&](size_t begin, size_t end, size_t thread) {
    for (size_t band = begin; band < end; ++band) {
      fill_band(band / bands, Share(rows.in, band % bands, bands), thread);
    }
  });
  return Status::kOk;
}

// Sums a number of blocks of rows that only the shapes decide, then the blocks in order.
template <typename T>
Status DilationFilterGradient(const Dilation<T>& dilation, const T* dy, T* gradient) {
  constexpr size_t kMaxBlocks = 8;
  if (dilation.depth == 0) return Status::kOk;
  const size_t depth = dilation.depth;
  const size_t filter_length = dilation.taps() * depth;
  simd::Fill(gradient, dilation.output_empty() ? filter_length : 0, 0);
  if (dilation.output_empty()) return Status::kOk;

  const auto rows = static_cast<int32_t>(dilation.out_rows());
  const size_t blocks = std::min<size_t>(rows, kMaxBlocks);
  const size_t block_length = depth + filter_length;
  Winners<T> winners(dilation);
  Buffer<Total<T>> totals;
  RETURN_IF_ERROR(winners.Prepare());
  RETURN_IF_ERROR(totals.Allocate(blocks, block_length));
  const int32_t out_h = dilation.window.out_h;
  const size_t length = dilation.out_row_length();
  const Cost block_cost = SaturatingProduct(winners.row_cost(), rows / blocks);
  ParallelFor(blocks, block_cost, [&](size_t begin, size_t end, size_t thread) {
    for (size_t block = begin; block < end; ++block) {
      Total<T>* block_totals = &totals[block * block_length];
      std::fill_n(block_totals, block_length, 0);
      const Range share = Share(rows, block, blocks);
      for (int32_t row = share.begin; row < share.end; ++row) {
        ScatterToFilter(winners.Find(row / out_h, row % out_h, thread), dy + row * length, length,
                        depth, block_totals);
      }
    }
  });

  for (size_t i = 0; i < filter_length; ++i) {
    Total<T> total = 0;
    for (size_t block = 0; block < blocks; ++block) {
      const Total<T>* block_totals = &totals[block * block_length];
      // What no tap won goes to the first.
      total += block_totals[depth + i] + (i < depth ? block_totals[i] : 0);
    }
    gradient[i] = static_cast<T>(total);
  }
  return Status::kOk;
}

template Status DilationInputGradient(const Dilation<float>&, const float*, float*);
template Status DilationInputGradient(const Dilation<int32_t>&, const int32_t*, int32_t*);
template Status DilationFilterGradient(const Dilation<float>&, const float*, float*);
template Status DilationFilterGradient(const Dilation<int32_t>&, const int32_t*, int32_t*);

}  // namespace kernels::ops
