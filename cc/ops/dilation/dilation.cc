#include "cc/ops/dilation/dilation.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cc/ops/dilation/candidates.h"
#include "cc/ops/dilation/erosion.h"
#include "cc/ops/dilation/flat.h"
#include "cc/ops/dilation/flatness.h"

namespace kernels::ops {
namespace {

template <typename T>
struct Greatest {
  using Out = T;
  using State = simd::VectorOf<T>;

  // A maximum takes four cycles and two start in each, so eight keep the units busy.
  static constexpr int32_t kTile = 8;

  static State Start() { return simd::Splat(kLowest<T>); }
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
  return WithValueType(dilation.dtype, [&]<typename T>(T) { return PrepareStagedOf<T>(dilation); });
}

// Starting and storing a result cost about as much as two taps.
double TapsOfAllRows(const Dilation& dilation) {
  const auto& [planes, rows, columns] = dilation.window;
  return (static_cast<double>(MostTaps(rows)) * columns.filter + 2) * dilation.out_rows();
}

// Each pixel takes whole vectors, and loads its own weights.
Cycles CostOfWalked(const Dilation& dilation) {
  if (dilation.dtype == DType::kUint8) return kUnfit;
  const double vectors = DivideRoundingUp(dilation.depth, simd::kLanes);
  return TapsOfAllRows(dilation) * 2 * vectors * dilation.window.columns.out;
}

Cycles CostOfStaged(const Dilation& dilation) {
  constexpr Cycles kListingTap = 32;
  const size_t lanes = kVectorBytes / SizeOf(dilation.dtype);
  return TapsOfAllRows(dilation) *
         (kListingTap + DivideRoundingUp(dilation.out_row_length(), lanes));
}

constexpr auto kCandidates = std::to_array<Candidate<Dilation, decltype(PrepareStaged)>>({
    {Path::kWalkedDilation, CostOfWalked, PrepareWalked},
    {Path::kStagedDilation, CostOfStaged, PrepareStaged},
});

// The flat path is no row of the table, since whether it serves depends on the filter's values.
// Those may differ from run to run, so each run looks.
OperatorPtr PrepareExtreme(const Dilation& given, Extreme extreme) {
  DCHECK(given.window.is_planar() && given.out_rows() > 0 && given.out_row_length() > 0);
  const Dilation dilation = WithColumnAsRow(given);
  const auto rival = Cheapest(kCandidates, dilation);
  OperatorPtr general = rival->prepare(dilation);
  if (general != nullptr && extreme == Extreme::kLeast) {
    general = PrepareErosionBy(std::move(general), dilation);
  }
  if (general == nullptr || !Allows(Path::kFlatDilation)) return general;
  ScratchLayout layout;
  const FlatFilter flat(dilation, extreme, layout);
  if (Allows(rival->path) && rival.cost <= flat.cost()) return general;

  const auto cells = layout.Add<uint8_t>(dilation.taps());
  layout.Share(general->scratch_bytes());
  return MakeOperator(layout, [=, general = std::move(general)](const Arguments& arguments) {
    uint8_t* const element = cells.In(arguments.scratch);
    const void* const level = FindFlatElement(dilation, arguments.inputs[1], element);
    if (level == nullptr) return general->Run(arguments);
    flat.Run(arguments.inputs[0], element, level, arguments.outputs[0], arguments.scratch);
  });
}

}  // namespace

Path PathForAnyFilter(const Dilation& dilation) { return Cheapest(kCandidates, dilation)->path; }

OperatorPtr PrepareDilation(const Dilation& dilation) {
  return PrepareExtreme(dilation, Extreme::kGreatest);
}

OperatorPtr PrepareErosion(const Dilation& geometry) {
  return PrepareExtreme(geometry, Extreme::kLeast);
}

}  // namespace kernels::ops
