// V8's revectoriser joins pairs of vectors into ones of 256 bits. The six sums that are then left
// of a tile cannot hide the latency of a multiply-add, and a tile two panels wide is half as fast
// again. Without the revectoriser that tile spills, and is a third slower. Both give the same bits.
//
// Nothing tells a module how it has been compiled, so the two are timed.
#pragma once

namespace kernels::ops::gemm {

#ifdef __wasm_relaxed_simd__
constexpr bool kHasWideTiles = true;
#else
constexpr bool kHasWideTiles = false;
#endif

bool TakesWideTiles();

// Lives while a plan runs, outside any parallel loop. Now and then it ends with a trial.
class TileTrialTimer {
 public:
  TileTrialTimer();
  TileTrialTimer(const TileTrialTimer&) = delete;
  ~TileTrialTimer();

 private:
  double start_;
};

}  // namespace kernels::ops::gemm
