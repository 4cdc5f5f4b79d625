// A WindowWalk finds runs of outputs that have the same taps, along whichever axis is long.
#include "cc/ops/conv/direct.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/window/window_walk.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv {
namespace {

using simd::kLanes;
using simd::Unroll;
using simd::Vec;

// As many pixels as have a register each for their addresses.
constexpr size_t kTilePixels = 6;

enum class Mode : uint8_t {
  // Each input channel is spread over the lanes, which are output channels.
  kDense,
  // Each lane has an input channel of its own.
  kDepthwise,
  // As kDense, but adds to the output.
  kAccumulate,
};

// A vector of channels of a run of pixels. Steps and strides count values.
template <typename T>
struct Strip {
  std::span<const BoxTap> taps;
  size_t pixels;
  const T* x;
  size_t x_step;
  size_t x_channels;
  // Is [taps, depth, out_channels], and may be read a vector beyond its end.
  const T* filter;
  size_t depth;
  size_t out_channels;
  T* out;
  size_t out_step;
  size_t lanes = kLanes;
};

template <typename T, Mode kMode, int32_t kPixels>
ALWAYS_INLINE void ConvolveTile(const Strip<T>& strip, size_t first) {
  std::array<Vec<T>, kPixels> sums{};
  const size_t depth = kMode == Mode::kDepthwise ? 1 : strip.depth;
#pragma nounroll
  for (const BoxTap& tap : strip.taps) {
    const T* x = strip.x + first * strip.x_step + tap.offset * strip.x_channels;
    const T* filter = strip.filter + tap.index * depth * strip.out_channels;
    const T* const end = x + depth;
#pragma nounroll
    do {
      const Vec<T> weights = simd::Load(filter);
      simd::Cursor<const T> pixel(x, 0, strip.x_step);
      Unroll<kPixels>([&](auto i) INLINE_LAMBDA {
        const T* from = pixel.Next();
        const Vec<T> values = kMode == Mode::kDepthwise ? simd::Load(from) : simd::Splat(*from);
        sums[i] = simd::MulAdd(values, weights, sums[i]);
      });
      filter += strip.out_channels;
    } while (++x != end);
  }
  simd::Cursor<T> pixel(strip.out, first * strip.out_step, strip.out_step);
  Unroll<kLanes>([&](auto less) INLINE_LAMBDA {
    constexpr size_t kUsed = kLanes - less;
    if (kMode == Mode::kDepthwise ? kUsed != kLanes : kUsed != strip.lanes) return;
    Unroll<kPixels>([&](auto i) INLINE_LAMBDA {
      T* to = pixel.Next();
      if (kMode == Mode::kAccumulate) sums[i] = simd::Add(sums[i], simd::LoadFirst(to, kUsed));
      simd::StoreFirst(to, sums[i], kUsed);
    });
  });
}

template <typename T, Mode kMode>
MICRO_KERNEL void ConvolveStrip(const Strip<T>& given) {
  const Strip<T> strip = given;
  size_t first = 0;
  for (; first + kTilePixels <= strip.pixels; first += kTilePixels) {
    ConvolveTile<T, kMode, kTilePixels>(strip, first);
  }
  for (; first < strip.pixels; ++first) ConvolveTile<T, kMode, 1>(strip, first);
}

bool HasLaneForEachGroup(const Convolution& conv) {
  return conv.in_channels == conv.groups && conv.out_channels == conv.groups &&
         conv.groups >= kLanes;
}

// Covers all channels, a few pixels at a time so that those stay in the first-level cache. The
// `strip` starts at the first channel.
template <typename T, Mode kMode>
void ConvolveRun(Strip<T> strip, size_t groups) {
  constexpr size_t kCachedPixels = 10 * kTilePixels;
  const size_t pixels = strip.pixels;
  const size_t outputs = strip.out_channels / groups;
  for (size_t first = 0; first < pixels; first += kCachedPixels) {
    Strip<T> part = strip;
    part.pixels = std::min(kCachedPixels, pixels - first);
    for (size_t group = 0; group < groups; ++group) {
      for (size_t done = 0; done < outputs; done += kLanes) {
        // Without kAccumulate, the last vector may overlap the one before it.
        const bool overlaps = kMode != Mode::kAccumulate && outputs >= kLanes;
        const size_t own = overlaps ? std::min(done, outputs - kLanes) : done;
        const size_t channel = group * outputs + own;
        part.x = strip.x + first * strip.x_step +
                 (kMode == Mode::kDepthwise ? channel : group * strip.depth);
        part.filter = strip.filter + channel;
        part.out = strip.out + first * strip.out_step + channel;
        part.lanes = std::min<size_t>(outputs - own, kLanes);
        ConvolveStrip<T, kMode>(part);
      }
    }
  }
}

template <typename T>
class DirectConvolution final : public Operator {
 public:
  Status Prepare(const Convolution& conv, bool transposed, const Fusion& fusion) {
    COUNT_PATH("conv/direct");
    conv_ = conv;
    transposed_ = transposed;
    const auto cost_per_tap =
        static_cast<int64_t>(CostOfDirect(conv, transposed) / (conv.taps() + 2)) + 1;
    walk_ = WindowWalk(
        conv.batch, 1, conv.window,
        {.runs_are_pixels = true, .scatters = transposed, .cost_per_tap = cost_per_tap}, scratch());
    filter_ = scratch().template Add<T>(int64_t{conv.patch_size() * conv.out_channels} + kLanes);
    fuses_ = !fusion.instructions().empty();
    epilogue_.Prepare(fusion, channels(), 1, /*takes_addend=*/true, scratch());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    if constexpr (std::is_same_v<T, float>) {
      transposed_ ? Scatter(arguments) : Gather(arguments);
      if (fuses_) Fuse(arguments);
    } else {
      Gather(arguments);
    }
  }

 private:
  size_t channels() const { return transposed_ ? conv_.in_channels : conv_.out_channels; }
  size_t pixels() const { return transposed_ ? conv_.in_pixels() : conv_.out_pixels(); }

  void Gather(const Arguments& arguments) const {
    const size_t inputs = conv_.in_channels;
    const size_t outputs = conv_.out_channels;
    T* filter = filter_.In(arguments.scratch);
    simd::Copy(arguments.input<T>(1), conv_.patch_size() * outputs, filter);
    simd::Store(filter + conv_.patch_size() * outputs, 0);
    walk_.ForEachRuns(arguments.scratch, [&](const Runs& run) {
      const Strip<T> strip{run.taps,
                           run.count,
                           arguments.input<T>() + run.in * inputs,
                           run.in_step * inputs,
                           inputs,
                           filter,
                           conv_.group_inputs(),
                           outputs,
                           arguments.output<T>() + run.out * outputs,
                           run.out_step * outputs};
      if constexpr (std::is_same_v<T, float>) {
        if (HasLaneForEachGroup(conv_)) return ConvolveRun<T, Mode::kDepthwise>(strip, 1);
      }
      ConvolveRun<T, Mode::kDense>(strip, conv_.groups);
    });
  }

  // Each pixel of `dy` adds to the inputs under its window, a tap at a time.
  void Scatter(const Arguments& arguments) const {
    DCHECK(conv_.groups == 1);
    const size_t inputs = conv_.in_channels;
    const size_t outputs = conv_.out_channels;
    float* filter = filter_.In(arguments.scratch);
    for (size_t at = 0; at < conv_.patch_size() * outputs; at += inputs * outputs) {
      gemm::Transpose(arguments.input(1) + at, outputs, inputs, outputs, filter + at, inputs);
    }
    simd::Store(filter + conv_.patch_size() * outputs, 0);
    simd::Fill(arguments.output(), pixels() * inputs, 0);
    walk_.ForEachRuns(arguments.scratch, [&](const Runs& run) {
      for (const BoxTap& tap : run.taps) {
        const BoxTap alone{0, tap.index};
        ConvolveRun<float, Mode::kAccumulate>({{&alone, 1},
                                               run.count,
                                               arguments.input() + run.out * outputs,
                                               run.out_step * outputs,
                                               outputs,
                                               filter,
                                               outputs,
                                               inputs,
                                               arguments.output() + (run.in + tap.offset) * inputs,
                                               run.in_step * inputs},
                                              1);
      }
    });
  }

  void Fuse(const Arguments& arguments) const {
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const gemm::Destination whole = gemm::DestinationOf(arguments, channels(), epilogue);
    ParallelFor(pixels(), DivideRoundingUp<size_t>(channels(), 2),
                [&](size_t begin, size_t end, size_t) {
                  const gemm::Destination out = whole.At(begin, 0);
                  gemm::StoreSums(out.data, end - begin, channels(), out);
                  epilogue.FinishBlock(begin, end - begin, 0, channels());
                });
    epilogue.Finish();
  }

  Convolution conv_;
  bool transposed_;
  bool fuses_;
  WindowWalk walk_;
  ScratchArray<T> filter_;
  Epilogue epilogue_;
};

}  // namespace

float CostOfDirect(const Convolution& conv, bool transposed) {
  const auto& [planes, rows, columns] = conv.window;
  const float run = std::max<size_t>(
      conv.batch,
      std::max({planes.Interior().size(), rows.Interior().size(), columns.Interior().size()}));
  const float taps = conv.taps();
  const size_t groups = HasLaneForEachGroup(conv) ? 1 : conv.groups;
  const float depth = transposed ? conv.group_outputs() : conv.group_inputs();
  const size_t outputs = (transposed ? conv.in_channels : conv.out_channels) / groups;
  const float strips = groups * DivideRoundingUp<size_t>(outputs, kLanes);
  // Short runs leave many pixels outside the whole tiles.
  const float products = taps * (2 * depth * (1 + 4 / run) + 0.5F);
  // Sums are stored once for all the taps, unless they are scattered.
  const float stores = (transposed ? taps : 1) * (6 + 36 / run);
  return strips * (products + stores) + 85 / run;
}

OperatorPtr PrepareDirect(const Convolution& conv, bool transposed, const Fusion& fusion) {
  return conv.dtype == DType::kInt32 ? Prepare<DirectConvolution<int32_t>>(conv, false, fusion)
                                     : Prepare<DirectConvolution<float>>(conv, transposed, fusion);
}

}  // namespace kernels::ops::conv
