#include "cc/ops/dilation/dilation.h"

#include <algorithm>
#include <array>
#include <span>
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
OperatorPtr PrepareWalkedOf(const Dilation& dilation) {
  ScratchLayout layout;
  const WalkedCandidates<T> candidates(dilation, layout);
  return MakeOperator(layout, [=](const Arguments& arguments) {
    candidates.template Choose<Greatest<T>>(arguments, arguments.output<T>());
  });
}

template <typename T>
OperatorPtr PrepareStagedOf(const Dilation& dilation) {
  ScratchLayout layout;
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

OperatorPtr PrepareWalked(const Dilation& dilation) {
  return dilation.dtype == DType::kFloat32 ? PrepareWalkedOf<float>(dilation)
                                           : PrepareWalkedOf<int32_t>(dilation);
}

OperatorPtr PrepareStaged(const Dilation& dilation) {
  return dilation.dtype == DType::kFloat32 ? PrepareStagedOf<float>(dilation)
                                           : PrepareStagedOf<int32_t>(dilation);
}

// Starting and storing a result cost about as much as two taps.
double TapsOfAllRows(const Dilation& dilation) {
  const auto& [planes, rows, columns] = dilation.window;
  return (static_cast<double>(MostTaps(rows)) * columns.filter + 2) * dilation.out_rows();
}

// Each pixel takes whole vectors, and loads its own weights.
Cycles CostOfWalked(const Dilation& dilation) {
  const double vectors = DivideRoundingUp(dilation.depth, simd::kLanes);
  return TapsOfAllRows(dilation) * 2 * vectors * dilation.window.columns.out;
}

Cycles CostOfStaged(const Dilation& dilation) {
  constexpr Cycles kListingTap = 32;
  return TapsOfAllRows(dilation) *
         (kListingTap + DivideRoundingUp<size_t>(dilation.out_row_length(), simd::kLanes));
}

constexpr auto kCandidates = std::to_array<Candidate<Dilation, decltype(PrepareStaged)>>({
    {Path::kFlatDilation, CostOfFlatDilation, PrepareFlatDilation},
    {Path::kWalkedDilation, CostOfWalked, PrepareWalked},
    {Path::kStagedDilation, CostOfStaged, PrepareStaged},
});
constexpr auto kForAnyFilter = std::span(kCandidates).subspan<1>();

}  // namespace

Path PathForAnyFilter(const Dilation& dilation) { return Cheapest(kForAnyFilter, dilation)->path; }

OperatorPtr PrepareDilation(const Dilation& dilation) {
  DCHECK(dilation.window.is_planar() && dilation.out_rows() > 0 && dilation.out_row_length() > 0);
  const Dilation turned = WithColumnAsRow(dilation);
  const auto cheapest = Cheapest(kCandidates, turned);
  OperatorPtr best = cheapest->prepare(turned);
  if (best == nullptr || cheapest->path != Path::kFlatDilation) return best;
  // The filter may differ from run to run, so each run looks whether it is flat.
  OperatorPtr general = Cheapest(kForAnyFilter, turned)->prepare(turned);
  if (general == nullptr) return nullptr;
  ScratchLayout either;
  either.Add<std::byte>(std::max(general->scratch_bytes(), best->scratch_bytes()));
  return MakeOperator(either, [turned, general = std::move(general),
                               flat = std::move(best)](const Arguments& arguments) {
    if (!IsFlat(turned, arguments.input<void>(1))) return general->Run(arguments);
    COUNT_PATH("dilation/flat");
    flat->Run(arguments);
  });
}

}  // namespace kernels::ops
