#include "cc/ops/dilation/dilation.h"

#include "cc/ops/dilation/candidates.h"
#include "cc/ops/dilation/flat.h"
#include "cc/ops/window/reduce_taps.h"

namespace kernels::ops {
namespace {

template <typename T>
struct GreatestSum {
  using State = simd::Vec<T>;

  // A maximum takes four cycles and two start in each, so eight keep the units busy.
  static constexpr int32_t kTile = 8;

  State Start(size_t, size_t) const { return kLowest<T>; }
  ALWAYS_INLINE void Add(State& best, State input, State weights, const Tap<T>& tap,
                         size_t in_row) const {
    best = simd::KeepGreater(best, sum(input, weights, tap, in_row));
  }
  State Finish(State best) const { return best; }

  CandidateSum<T> sum;
};

}  // namespace

template <typename T>
Status Dilate(const Dilation<T>& dilation, T* out) {
  if (dilation.output_empty()) return Status::kOk;
  if (PrefersFlatDilation(dilation)) return DilateFlat(dilation, out);

  Candidates<T> candidates(dilation);
  RETURN_IF_ERROR(candidates.Prepare());
  const Window2D& window = dilation.window;
  const GreatestSum<T> reducer{candidates.sum()};
  ParallelFor(
      dilation.out_rows(), candidates.row_cost(), [&](size_t begin, size_t end, size_t thread) {
        for (size_t row = begin; row < end; ++row) {
          ReduceTaps(reducer, candidates.TapsOf(row / window.out_h, row % window.out_h, thread),
                     candidates.group(), window.out_w, out + row * dilation.out_row_length());
        }
      });
  return Status::kOk;
}

template Status Dilate(const Dilation<float>&, float*);
template Status Dilate(const Dilation<int32_t>&, int32_t*);

}  // namespace kernels::ops
