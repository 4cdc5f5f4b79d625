// Both gradients find the winning tap of each output with vectors, then send `dy` there.
#include <algorithm>
#include <optional>
#include <type_traits>

#include "cc/ops/dilation/candidates.h"
#include "cc/ops/dilation/dilation.h"

namespace kernels::ops {
namespace {

using simd::Vec;

// A winner is its tap's index plus one, so that this means that no tap won.
constexpr int32_t kNoWinner = 0;

template <typename T>
struct WinningTap {
  using Out = int32_t;
  struct State {
    Vec<T> best;
    Vec<int32_t> winner;
  };

  // Two registers each, and four more for the weights, the index, the sum and the mask.
  static constexpr int32_t kTile = 4;

  static State Start() { return {kLowest<T>, kNoWinner}; }
  ALWAYS_INLINE static State Take(State state, Vec<T> candidate, int32_t tap_index) {
    // Indices only rise, so a maximum selects, in fewer instructions than a blend.
    return {simd::KeepGreater(state.best, candidate),
            simd::KeepGreater(state.winner, (state.best < candidate) & (tap_index + 1))};
  }
  static Vec<int32_t> Finish(State state) { return state.winner; }
};

// The winners of a row are found when it is needed. Those of short rows are all found beforehand.
template <typename T>
class Winners {
 public:
  static Cost RowCost(const Dilation& dilation) {
    return 3 * StagedCandidates<T>::RowCost(dilation);
  }

  Winners(const Dilation& dilation, ScratchLayout& layout, int32_t threads)
      : row_length_(dilation.out_row_length()) {
    if (PathForAnyFilter(dilation) == Path::kWalkedDilation) {
      walked_.emplace(dilation, layout);
      winners_ = layout.Add<int32_t>(dilation.out_rows(), row_length_);
    } else {
      staged_.emplace(dilation, layout, threads);
      winners_ = layout.AddPerThread<int32_t>(threads, row_length_);
    }
  }

  // Call it once in each run, before the parallel loop.
  void Start(const Arguments& arguments) const {
    if (staged_) staged_->LoadFilter(arguments);
    if (walked_) walked_->template Choose<WinningTap<T>>(arguments, winners_.In(arguments.scratch));
  }

  // Calls `visit(rows, winners)` for stretches that cover `rows` in order. Rows count from the
  // start of the batch.
  void ForEachStretch(const Arguments& arguments, Range rows, size_t thread,
                      FunctionRef<void(Range, const int32_t*)> visit) const {
    if (!staged_) return visit(rows, winners_.In(arguments.scratch) + rows.begin * row_length_);
    const auto slots = staged_->EmptySlots(arguments, thread);
    int32_t* winners = winners_.In(arguments.scratch, thread);
    for (int32_t row = rows.begin; row < rows.end; ++row) {
      staged_->template Choose<WinningTap<T>>(arguments, row, slots, winners);
      visit({row, row + 1}, winners);
    }
  }

 private:
  size_t row_length_;
  std::optional<StagedCandidates<T>> staged_;
  std::optional<WalkedCandidates<T>> walked_;
  ScratchArray<int32_t> winners_;
};

// Integer sums wrap.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint32_t, T>;

// The elements of the input's gradient that a thread owns.
struct Band {
  size_t begin;
  size_t length;
};

// Offsets are unsigned, because a window's corner may lie outside the image: they wrap back in.
template <typename T>
MICRO_KERNEL void ScatterToInput(const Dilation& dilation, Range out_rows, const int32_t* winners,
                                 const size_t* tap_offsets, const T* dy, Band band, T* gradient) {
  const auto [planes, rows, columns] = dilation.window;
  const size_t depth = dilation.depth;
  const size_t row_length = dilation.in_row_length();
  size_t image = out_rows.begin / rows.out * dilation.image_length() - band.begin;
  int32_t row = out_rows.begin % rows.out;
  auto* owned = reinterpret_cast<Wrapping<T>*>(gradient + band.begin);
  for (int32_t rows_left = out_rows.size(); rows_left > 0; --rows_left) {
    const int32_t top = rows.Input(row);
    const size_t corner_row = image + top * row_length;
    const size_t clamped_row = image + std::clamp(top, 0, rows.in - 1) * row_length;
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
    if (++row < rows.out) continue;
    row = 0;
    image += rows.in * row_length;
  }
}

// How far each value of a winner lies from its window's corner.
void ListTapOffsets(const Dilation& dilation, size_t* offsets) {
  const auto& [planes, rows, columns] = dilation.window;
  *offsets++ = 0;
  for (int32_t tap = 0; tap < dilation.taps(); ++tap) {
    *offsets++ = tap / columns.filter * rows.dilation * dilation.in_row_length() +
                 tap % columns.filter * columns.dilation * static_cast<size_t>(dilation.depth);
  }
}

// The first output whose `tap`, clamped into the input, is at `input` or beyond.
int32_t FirstReaching(const WindowAxis& axis, int32_t tap, int32_t input) {
  if (input == 0) return 0;
  if (input == axis.in) return axis.out;
  const int64_t distance = std::max<int64_t>(int64_t{input} - axis.Input(0, tap), 0);
  return std::min<int64_t>(DivideRoundingUp(distance, axis.stride), axis.out);
}

// A thread owns input rows, and visits in order every output row that can send to them. So no two
// threads write one value, and the order of its additions does not depend on the thread count.
template <typename T>
OperatorPtr PrepareInputGradient(const Dilation& dilation) {
  const WindowAxis rows = dilation.window.rows;
  // Windows that straddle two bands are worked out twice, so bands are several windows tall.
  const int32_t bands = std::clamp(rows.in / rows.span() / 2, 1, ThreadCount());
  const size_t tasks = dilation.batch * bands;
  const Cost band_cost = SaturatingProduct(Winners<T>::RowCost(dilation), rows.out) / bands;
  ScratchLayout layout;
  const Winners<T> winners(dilation, layout, ThreadsFor(tasks, band_cost));
  const auto offsets = layout.Add<size_t>(int64_t{dilation.taps()} + 1);

  return MakeOperator(layout, [=](const Arguments& arguments) {
    winners.Start(arguments);
    size_t* tap_offsets = offsets.In(arguments.scratch);
    ListTapOffsets(dilation, tap_offsets);
    T* gradient = arguments.output<T>();
    ParallelFor(tasks, band_cost, [&](size_t begin, size_t end, size_t thread) {
      const auto first_image = static_cast<int32_t>(begin / bands);
      const auto last_image = static_cast<int32_t>((end - 1) / bands);
      const int32_t top = Share(rows.in, begin % bands, bands).begin;
      const int32_t bottom = Share(rows.in, (end - 1) % bands, bands).end;
      const size_t first = (first_image * rows.in + top) * dilation.in_row_length();
      const Band band{first, (last_image * rows.in + bottom) * dilation.in_row_length() - first};
      simd::Fill(gradient + band.begin, band.length, 0);
      const Range senders{first_image * rows.out + FirstReaching(rows, rows.filter - 1, top),
                          last_image * rows.out + FirstReaching(rows, 0, bottom)};
      winners.ForEachStretch(arguments, senders, thread, [&](Range stretch, const int32_t* taps) {
        const T* dy = arguments.input<T>(2) + stretch.begin * dilation.out_row_length();
        ScatterToInput(dilation, stretch, taps, tap_offsets, dy, band, gradient);
      });
    });
  });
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

// Sums a number of blocks of rows that only the shapes decide, then the blocks in order.
template <typename T>
OperatorPtr PrepareFilterGradient(const Dilation& dilation) {
  constexpr size_t kMaxBlocks = 8;
  const size_t depth = dilation.depth;
  const size_t filter_length = dilation.taps() * depth;
  const size_t row_length = dilation.out_row_length();
  const auto rows = static_cast<int32_t>(dilation.out_rows());
  const size_t blocks = std::min<size_t>(rows, kMaxBlocks);
  const size_t block_length = depth + filter_length;
  const Cost block_cost = SaturatingProduct(Winners<T>::RowCost(dilation), rows / blocks);
  ScratchLayout layout;
  const Winners<T> winners(dilation, layout, ThreadsFor(blocks, block_cost));
  const auto all_totals = layout.Add<Total<T>>(blocks, block_length);

  return MakeOperator(layout, [=](const Arguments& arguments) {
    winners.Start(arguments);
    Total<T>* totals = all_totals.In(arguments.scratch);
    ParallelFor(blocks, block_cost, [&](size_t begin, size_t end, size_t thread) {
      for (size_t block = begin; block < end; ++block) {
        Total<T>* block_totals = totals + block * block_length;
        std::fill_n(block_totals, block_length, 0);
        const auto add = [&](Range stretch, const int32_t* taps) {
          ScatterToFilter(taps, arguments.input<T>(2) + stretch.begin * row_length,
                          stretch.size() * row_length, depth, block_totals);
        };
        winners.ForEachStretch(arguments, Share(rows, block, blocks), thread, add);
      }
    });

    for (size_t i = 0; i < filter_length; ++i) {
      Total<T> total = 0;
      for (size_t block = 0; block < blocks; ++block) {
        const Total<T>* block_totals = totals + block * block_length;
        // What no tap won goes to the first.
        total += block_totals[depth + i] + (i < depth ? block_totals[i] : 0);
      }
      arguments.output<T>()[i] = static_cast<T>(total);
    }
  });
}

}  // namespace

OperatorPtr PrepareDilationInputGradient(const Dilation& dilation) {
  DCHECK(dilation.image_length() > 0 && dilation.out_rows() > 0 && dilation.out_row_length() > 0);
  const bool floats = dilation.dtype == DType::kFloat32;
  const auto prepare = floats ? PrepareInputGradient<float> : PrepareInputGradient<int32_t>;
  return prepare(WithColumnAsRow(dilation));
}

OperatorPtr PrepareDilationFilterGradient(const Dilation& dilation) {
  DCHECK(dilation.out_rows() > 0 && dilation.out_row_length() > 0);
  const bool floats = dilation.dtype == DType::kFloat32;
  const auto prepare = floats ? PrepareFilterGradient<float> : PrepareFilterGradient<int32_t>;
  return prepare(WithColumnAsRow(dilation));
}

}  // namespace kernels::ops
