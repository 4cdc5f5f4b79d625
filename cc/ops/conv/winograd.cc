// Winograd's minimal filtering. Tiles of the input and the filter are transformed to points, where
// a few products do the work of many, and the results are transformed back.
//
// Every input of a tile has a part in the rounding of all its outputs. That is harmless in a
// trained network, but shows where exact results are expected, and spreads an overflow over the
// tile. In both cases the indirect GEMM does the work instead. It also redoes the outputs that the
// guard finds drowned by a far larger input.
#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/conv/indirect.h"
#include "cc/ops/conv/winograd_guard.h"
#include "cc/ops/conv/winograd_tiling.h"
#include "cc/ops/conv/winograd_transforms.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/hand_made.h"
#include "cc/ops/packed_weights.h"
#include "cc/runtime/parallel_any.h"

namespace kernels::ops::conv {
namespace {

using winograd::kPoints;
using winograd::Tiling;

bool LooksHandMade(const Convolution& conv, const float* filter) {
  return ops::LooksHandMade({filter, conv.patch_size() * conv.out_channels}, conv.taps());
}

// The transform treats all values of a tap alike, so packed taps give packed points. The taps are
// first put where the first points will be.
void TransformFilter(const Forward& conv, const Tiling& tiling, const float* filter,
                     float* points) {
  constexpr size_t kMaxTaps = 5 * 5;
  constexpr size_t kChunk = 128;
  const gemm::PackedLayout layout = tiling.layout;
  const size_t taps = conv.patch_size() / layout.depth;
  const size_t size = layout.size();
  ParallelFor(taps, size, [&](size_t begin, size_t end, size_t) {
    for (size_t tap = begin; tap < end; ++tap) {
      gemm::Pack(filter, conv.FilterMatrix(), tap * layout.depth, layout, points + tap * size);
    }
  });

  std::array<float, kPoints * kMaxTaps> factors;
  std::array<const float*, RoundUp<size_t>(kPoints, gemm::kTileRows)> pointers;
  winograd::FilterTransform(conv.window.rows.filter, tiling.axes, factors.data());
  const auto transform =
      gemm::PointAtRows(factors.data(), taps, tiling.points, taps, pointers.data());
  const Cost chunk_cost = gemm::CostOfMultiplyAdds(tiling.points * taps * kChunk);
  ParallelFor(DivideRoundingUp(size, kChunk), chunk_cost, [&](size_t begin, size_t end, size_t) {
    std::array<float, kMaxTaps * kChunk> copy;
    for (size_t chunk = begin; chunk < end; ++chunk) {
      const auto [first, count] = gemm::PieceAt(chunk * kChunk, kChunk, size);
      gemm::MultiplyBlock(
          transform, gemm::Pack(points, {size, 1, first}, 0, {taps, count, count}, copy.data()),
          {points + first, size});
    }
  });
}

int64_t TransformedSize(const Tiling& tiling) {
  return SaturatingProduct(tiling.points, tiling.layout.size());
}

class WinogradConvolution final : public Operator {
 public:
  // `transformed` is empty for a filter that varies.
  Status Prepare(const Forward& conv, const Tiling& tiling, CachedPacking* transformed,
                 const Fusion& fusion) {
    if (tiling.axes == 2) COUNT_PATH("conv/winograd");
    if (tiling.axes == 1) COUNT_PATH("conv/winograd on lines");
    conv_ = conv;
    tiling_ = tiling;
    cached_ = std::move(*transformed);
    if (cached_.get<float>() == nullptr)
      transformed_ = scratch().Add<float>(TransformedSize(tiling));
    block_cost_ =
        gemm::CostOfMultiplyAdds(static_cast<int64_t>(tiling.multiply_adds / tiling.blocks));
    points_ = scratch().AddPerThread<float>(ThreadsFor(tiling.blocks, block_cost_),
                                            tiling.scratch_floats);
    epilogue_.Prepare(fusion, conv.out_channels, 1, /*takes_addend=*/true, scratch());
    // It seldom runs, so it keeps no packed filter.
    direct_sums_.Prepare(conv, {}, scratch());
    return guard_.Prepare(conv, tiling, scratch());
  }

  void Run(const Arguments& arguments) const override {
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    guard_.Measure(arguments);
    if (!TryRun(arguments, epilogue)) {
      COUNT_PATH("conv/winograd gave way");
      direct_sums_.Run(arguments, epilogue);
    } else if (const bool* drowned = guard_.FindDrowned(arguments, epilogue)) {
      COUNT_PATH("conv/winograd redid outputs");
      direct_sums_.Run(arguments, epilogue, drowned);
    }
    epilogue.Finish();
  }

 private:
  bool TryRun(const Arguments& arguments, const Epilogue::Bound& epilogue) const {
    const float* weights = cached_.get<float>();
    if (weights == nullptr) {
      if (LooksHandMade(conv_, arguments.input(1))) return false;
      TransformFilter(conv_, tiling_, arguments.input(1), transformed_.In(arguments.scratch));
      weights = transformed_.In(arguments.scratch);
    }
    const gemm::Destination out = gemm::DestinationOf(arguments, conv_.out_channels, epilogue);
    const auto overflows = [&](size_t begin, size_t end, size_t thread) {
      const winograd::Job job{conv_,
                              tiling_,
                              arguments.input(),
                              weights,
                              out,
                              epilogue,
                              points_.In(arguments.scratch, thread)};
      for (size_t block = begin; block < end; ++block) {
        if (!tiling_.convolve_block(job, block)) return true;
      }
      return false;
    };
    return !ParallelAny(tiling_.blocks, block_cost_, overflows);
  }

  Forward conv_;
  Tiling tiling_;
  Cost block_cost_;
  CachedPacking cached_;
  ScratchArray<float> transformed_;
  ScratchArray<float> points_;
  Epilogue epilogue_;
  winograd::Guard guard_;
  IndirectGemm direct_sums_;
};

// The indirect GEMM's cost, in the proportion of their arithmetic.
Cycles CostOf(const Forward& conv, std::optional<Tiling> (*tile)(const Convolution&)) {
  const WindowAxis& rows = conv.window.rows;
  if (!conv.window.is_planar() || conv.groups > 1 || (rows.filter != 3 && rows.filter != 5) ||
      rows.stride != 1 || rows.dilation != 1) {
    return kUnfit;
  }
  const std::optional<Tiling> tiling = tile(conv);
  if (!tiling) return kUnfit;
  // Fetching a weight from memory, and now and then preparing it, in multiply-adds.
  constexpr double kWeight = 8;
  // The margin that is worth the larger rounding error.
  constexpr double kMargin = 1.2;
  const double own = tiling->multiply_adds + kWeight * TransformedSize(*tiling);
  const double indirect =
      gemm::PaddedColumns(conv.out_channels) * conv.patch_size() * (conv.out_pixels() + kWeight);
  return kMargin * own / indirect * CostOfIndirect(conv);
}

OperatorPtr PrepareTiled(const Forward& conv, const std::optional<Tiling>& tiles, Weights filter,
                         const Fusion& fusion) {
  if (!tiles) return PrepareIndirect(conv, filter, fusion);
  const Tiling& tiling = *tiles;
  CachedPacking transformed;
  if (filter.are_constant()) {
    // The entry of a hand-made filter is empty, and records that it has been looked at.
    const auto transform = [&](const void* plain, CacheValue& value) {
      const auto* values = static_cast<const float*>(plain);
      if (LooksHandMade(conv, values)) return Status::kOk;
      Buffer<float> points;
      RETURN_IF_ERROR(points.Allocate(TransformedSize(tiling)));
      TransformFilter(conv, tiling, values, points.data());
      value = {points.Release(), static_cast<size_t>(TransformedSize(tiling) * sizeof(float))};
      return Status::kOk;
    };
    const CacheKey key = KeyOf("winograd", tiling.axes, conv.reversed, conv.window.rows.filter,
                               conv.taps(), conv.in_channels);
    if (!transformed.Find(filter, key) &&
        CacheHasRoomFor(TransformedSize(tiling) * sizeof(float)) &&
        transformed.Acquire(filter, key, transform) != Status::kOk) {
      return nullptr;
    }
    if (transformed.get<float>() == nullptr) return PrepareIndirect(conv, filter, fusion);
  }
  return Prepare<WinogradConvolution>(conv, tiling, &transformed, fusion);
}

}  // namespace

Cycles CostOfWinogradSquares(const Forward& conv) { return CostOf(conv, winograd::SquareTiling); }

OperatorPtr PrepareWinogradSquares(const Forward& conv, Weights filter, const Fusion& fusion) {
  return PrepareTiled(conv, winograd::SquareTiling(conv), filter, fusion);
}

Cycles CostOfWinogradLines(const Forward& conv) { return CostOf(conv, winograd::LineTiling); }

OperatorPtr PrepareWinogradLines(const Forward& conv, Weights filter, const Fusion& fusion) {
  return PrepareTiled(conv, winograd::LineTiling(conv), filter, fusion);
}

}  // namespace kernels::ops::conv
