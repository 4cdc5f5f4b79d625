#include "cc/ops/gemm/wide_tiles.h"

#include <emscripten/emscripten.h>

#include <array>

#include "cc/ops/gemm/microkernels.h"
#include "cc/runtime/context.h"

namespace kernels::ops::gemm {
namespace {

bool HoldsTrials() { return kHasWideTiles && !context.tile_trials.are_over(); }

// Tiles in a millisecond, or 0 where the clock is too coarse to tell.
double SpeedOf(bool is_wide) {
  constexpr size_t kDepth = 256;
  constexpr size_t kColumns = 2 * kPanelWidth;
  constexpr int32_t kBetweenLooks = 16;
  constexpr int32_t kMostTiles = 4096;
  const std::array<float, kDepth * kColumns> zeros{};
  std::array<float, kTileRows * kColumns> sums;
  std::array<const float*, kTileRows> pointers;
  const IndirectMatrix left = PointAtRows(zeros.data(), kDepth, kTileRows, kDepth, pointers.data());
  const double start = emscripten_get_now();
  for (int32_t tiles = 1; tiles <= kMostTiles; ++tiles) {
    MultiplyTile(left, {zeros.data(), {kDepth, kColumns, kColumns}}, {sums.data(), kColumns},
                 is_wide);
    const double ms = tiles % kBetweenLooks == 0 ? emscripten_get_now() - start : 0;
    if (ms >= 1) return tiles / ms;
  }
  return 0;
}

}  // namespace

bool TakesWideTiles() {
  return (context.tile_trials.favour_wide() || !context.paths.Allows(Path::kUsualTiles)) &&
         context.paths.Allows(Path::kWideTiles);
}

TileTrialTimer::TileTrialTimer() : start_(HoldsTrials() ? emscripten_get_now() : 0) {}

TileTrialTimer::~TileTrialTimer() {
  if (!HoldsTrials() || !context.tile_trials.IsDueAfter(emscripten_get_now() - start_)) return;
  // A coarse clock can only make the first seem slower, since the second starts on a tick.
  const double wide_speed = SpeedOf(true);
  context.tile_trials.Note(SpeedOf(false), wide_speed);
}

}  // namespace kernels::ops::gemm
