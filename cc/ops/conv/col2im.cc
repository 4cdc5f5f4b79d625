// The input gradient as a GEMM and col2im. `dy` times the transposed filter gives what each pixel
// sends through each tap, in whole vectors however few channels `dx` has. That is then added to the
// inputs under the pixel's window.
#include <algorithm>
#include <array>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/direct/direct.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/packed_weights.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv {
namespace {

// The products of a block of pixels stay in the first-level cache until they are added.
constexpr size_t kBlockValues = 4 << 10;
constexpr size_t kMaxBlockTiles = 16;

bool WindowsOverlap(const Convolution& conv) {
  return !conv.window.EveryAxis(
      [](const WindowAxis& axis) { return axis.out == 1 || axis.span() <= axis.stride; });
}

// `products` has a row of `patch_size` for each of the run's `pixels`.
MICRO_KERNEL void AddToInputs(const Runs& run, size_t pixels, const float* products,
                              size_t patch_size, size_t channels, float* dx) {
  const size_t dx_step = run.in_step * channels;
  for (const BoxTap& tap : run.taps) {
    const auto add = [&](size_t channel, size_t lanes) INLINE_LAMBDA {
      simd::Cursor<const float> from(products, tap.index * channels + channel, patch_size);
      simd::Cursor<float> sums(dx, tap.offset * channels + channel, dx_step);
#pragma nounroll
      for (size_t left = pixels; left > 0; --left) {
        float* to = sums.Next();
        simd::StoreFirst(to, simd::LoadFirst(to, lanes) + simd::LoadFirst(from.Next(), lanes),
                         lanes);
      }
    };
    size_t channel = 0;
    for (; channel + simd::kLanes <= channels; channel += simd::kLanes) add(channel, simd::kLanes);
    simd::Unroll<simd::kLanes - 1>([&](auto less) INLINE_LAMBDA {
      if (channels - channel == less + 1) add(channel, less + 1);
    });
  }
}

class Col2im final : public Operator {
 public:
  Status Prepare(const Convolution& conv, Weights filter, const Fusion& fusion) {
    COUNT_PATH("conv/col2im");
    DCHECK(conv.groups == 1);
    conv_ = conv;
    const size_t columns = conv.patch_size();
    layout_ = {conv.out_channels, columns, gemm::PanelColumnsFor(columns, conv.out_channels)};
    block_pixels_ = gemm::kTileRows *
                    std::clamp<size_t>(kBlockValues / gemm::kTileRows / columns, 1, kMaxBlockTiles);
    walk_ = WalkOverPixels(conv, CostOfCol2im(conv), {.scatters = WindowsOverlap(conv)}, scratch());
    products_ = scratch().AddPerThread<float>(walk_.threads(), block_pixels_, columns);
    epilogue_.Prepare(fusion, conv.in_channels, 1, /*takes_addend=*/true, scratch());
    return filter_.Prepare(
        filter, KeyOf("col2im", layout_.depth, columns), layout_.size(),
        [&](const float* from, float* to) { PackFilter(from, to); }, scratch());
  }

  bool ReadsWeights() const override { return filter_.vary(); }

  void Run(const Arguments& arguments) const override {
    const float* filter =
        filter_.Get(arguments, [&](const float* from, float* to) { PackFilter(from, to); });
    simd::Fill(arguments.output(), conv_.in_pixels() * conv_.in_channels, 0);
    walk_.ForEachRuns(arguments.scratch, [&](const Runs& run) { Scatter(arguments, filter, run); });
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    gemm::StoreSums(arguments.output(), conv_.in_pixels(), conv_.in_channels,
                    gemm::DestinationOf(arguments, conv_.in_channels, epilogue));
    epilogue.FinishAtOnce();
  }

 private:
  void PackFilter(const float* filter, float* packed) const {
    gemm::Pack(filter, {1, conv_.out_channels}, 0, layout_, packed);
  }

  void Scatter(const Arguments& arguments, const float* filter, const Runs& run) const {
    if (run.taps.empty()) return;
    const size_t channels = conv_.in_channels;
    const size_t depth = layout_.depth;
    // Only the whole panels from the first tap to the last are multiplied.
    const size_t first = run.taps.front().index * channels / gemm::kPanelWidth * gemm::kPanelWidth;
    const gemm::Interval columns = gemm::PieceAt(
        first, RoundUp<size_t>((run.taps.back().index + 1) * channels - first, gemm::kPanelWidth),
        layout_.columns);
    float* products = products_.In(arguments.scratch, run.thread);
    std::array<const float*, kMaxBlockTiles * gemm::kTileRows> pointers;
    for (size_t done = 0; done < run.count; done += block_pixels_) {
      const size_t pixels = std::min(block_pixels_, run.count - done);
      const float* dy = arguments.input() + (run.out + done * run.out_step) * depth;
      gemm::MultiplyBlock(
          gemm::PointAtRows(dy, run.out_step * depth, pixels, depth, pointers.data()),
          {filter + first * depth, layout_.Columns(columns)}, {products + first, layout_.columns});
      AddToInputs(run, pixels, products, layout_.columns, channels,
                  arguments.output() + (run.in + done * run.in_step) * channels);
    }
  }

  Convolution conv_;
  gemm::PackedLayout layout_;
  size_t block_pixels_;
  WindowWalk walk_;
  PackedWeights filter_;
  ScratchArray<float> products_;
  Epilogue epilogue_;
};

}  // namespace

Cycles CostOfCol2im(const Convolution& conv) {
  if (conv.groups > 1) return kUnfit;
  const float run = LengthOfRuns(conv);
  const float products = 0.17F * (conv.out_channels + 4) * (conv.patch_size() + 4);
  const float vectors = conv.taps() * DivideRoundingUp<size_t>(conv.in_channels, simd::kLanes);
  const Cycles cost = conv.out_pixels() * (products + vectors * (4 + 8 / run) + 200 / run);
  // Threads can then share out only the batch.
  return WindowsOverlap(conv) && conv.batch == 1 ? 1.5 * cost : cost;
}

OperatorPtr PrepareCol2im(const Convolution& conv, Weights filter, const Fusion& fusion) {
  return Prepare<Col2im>(conv, filter, fusion);
}

}  // namespace kernels::ops::conv
