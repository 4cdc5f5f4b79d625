#include "cc/ops/dilation/dilation.h"

#include <algorithm>
#include <utility>

#include "cc/ops/dilation/candidates.h"
#include "cc/ops/dilation/flat.h"

namespace kernels::ops {
namespace {

template <typename T>
struct Greatest {
  using Out = T;
  using State = simd::Vec<T>;

  // A maximum takes four cycles and two start in each, so eight keep the units busy.
  static constexpr int32_t kTile = 8;

  static State Start() { return kLowest<T>; }
  ALWAYS_INLINE static State Take(State best, State candidate, int32_t /*tap_index*/) {
    return simd::KeepGreater(best, candidate);
  }
  static State Finish(State best) { return best; }
};

template <typename T>
OperatorPtr PrepareForAnyFilter(const Dilation& dilation) {
  ScratchLayout layout;
  if (HasShortRows(dilation)) {
    const WalkedCandidates<T> candidates(dilation, layout);
    return MakeOperator(layout, [=](const Arguments& arguments) {
      candidates.template Choose<Greatest<T>>(arguments, arguments.output<T>());
    });
  }
  const size_t rows = dilation.out_rows();
  const size_t row_length = dilation.out_row_length();
  const Cost row_cost = StagedCandidates<T>::RowCost(dilation);
  const StagedCandidates<T> candidates(dilation, layout, ThreadsFor(rows, row_cost));
  return MakeOperator(layout, [=](const Arguments& arguments) {
    candidates.LoadFilter(arguments);
    ParallelFor(rows, row_cost, [&](size_t begin, size_t end, size_t thread) {
      const auto slots = candidates.EmptySlots(arguments, thread);
      for (size_t row = begin; row < end; ++row) {
        T* out = arguments.output<T>() + row * row_length;
        candidates.template Choose<Greatest<T>>(arguments, row, slots, out);
      }
    });
  });
}

}  // namespace

OperatorPtr PrepareDilation(const Dilation& dilation) {
  DCHECK(dilation.window.is_planar() && dilation.out_rows() > 0 && dilation.out_row_length() > 0);
  const Dilation turned = WithColumnAsRow(dilation);
  OperatorPtr general = turned.dtype == DType::kFloat32 ? PrepareForAnyFilter<float>(turned)
                                                        : PrepareForAnyFilter<int32_t>(turned);
  if (general == nullptr || !PrefersFlatDilation(turned)) return general;
  OperatorPtr flat = PrepareFlatDilation(turned);
  if (flat == nullptr) return nullptr;
  // The filter may differ from run to run, so each run looks at it.
  ScratchLayout either;
  either.Add<std::byte>(std::max(general->scratch_bytes(), flat->scratch_bytes()));
  return MakeOperator(either, [turned, general = std::move(general),
                               flat = std::move(flat)](const Arguments& arguments) {
    if (!IsFlat(turned, arguments.input<void>(1))) return general->Run(arguments);
    COUNT_PATH("dilation/flat");
    flat->Run(arguments);
  });
}

}  // namespace kernels::ops
