// The tuned paths and the passes that an instance can do without. Tests turn one off to reach the
// next, and the benchmark to see what it is worth.
#pragma once

#include <cstdint>

namespace kernels {

enum class Path : uint8_t {
  // Convolution.
  kPointwise,
  kAsDepthwise,
  kWinograd,
  kWinogradLines,
  kDirectConvolution,
  kIndirect,
  // Its gradients.
  kReversed,
  kCol2im,
  kTransposed,
  kDirectFilterGradient,
  kFilterGradient,
  // Other windows.
  kDirectDepthwise,
  kStagedDepthwise,
  kFlatDilation,
  kWalkedDilation,
  kStagedDilation,
  kSeparablePool,
  kOnePassPool,
  // Matrix products, and what follows any product.
  kFewRows,
  kStridedMatMul,
  kGemm,
  kColumnsInPlace,
  kSkippedZeros,
  kUsualTiles,
  kWideTiles,
  kSingleRow,
  kBfloatWeights,
  kByteDots,
  kAddend,
  // Plans.
  kBands,
  kDeadSteps,
  kConstants,
  kTransposes,
  kPadding,
  kBatchNorms,
  kMaps,
  kEpilogues,
  kBounds,
  kTiles,
  kLayerNorms,
  kAttention,
  kBroadcasts,
  kInlining,
  // The build without SIMD leaves these out, since they would only make it larger.
  kSlidingDepthwise,
  kSparseWeights,
  kCombined,
#ifdef __wasm_simd128__
  kCount,
#else
  kCount = kSlidingDepthwise,
#endif
};

constexpr bool IsBuilt(Path path) { return path < Path::kCount; }

// The name under which COUNT_PATH counts it.
const char* NameOf(Path path);

// Whether what is prepared from now on may take it.
bool Allows(Path path);

class PathMask {
 public:
  bool Allows(Path path) const { return (forbidden_ & BitOf(path)) == 0; }
  void Set(Path path, bool allowed) {
    forbidden_ = allowed ? forbidden_ & ~BitOf(path) : forbidden_ | BitOf(path);
  }

 private:
  static uint64_t BitOf(Path path) { return uint64_t{1} << static_cast<int32_t>(path); }

  uint64_t forbidden_ = 0;
};

}  // namespace kernels
