// A WindowWalk finds runs of outputs that have the same taps, along whichever axis is long.
#include "cc/ops/direct/direct.h"

#include <algorithm>
#include <array>
#include <type_traits>

#include "cc/simd/loops.h"

namespace kernels::ops {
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
};

// A run of pixels. Steps count values.
template <typename T>
struct Strip {
  std::span<const BoxTap> taps;
  size_t pixels;
  const T* x;
  size_t x_step;
  T* out;
  size_t out_step;
};

template <typename T>
struct Filter {
  // Is [taps, depth, out_channels]. It and the bias may be read a vector beyond their ends.
  const T* weights;
  const float* bias;
  size_t depth;
  size_t in_channels;
  size_t out_channels;
  float low;
  float high;
};

// Some output channels that make one vector, and the first input channel that they read.
struct Channels {
  size_t in;
  size_t out;
  size_t lanes;
};

template <typename T, Mode kMode, int32_t kPixels>
ALWAYS_INLINE void ConvolveTile(const Strip<T>& strip, const Filter<T>& filter, size_t first,
                                Channels channels) {
  std::array<Vec<T>, kPixels> sums{};
  const size_t depth = kMode == Mode::kDepthwise ? 1 : filter.depth;
#pragma nounroll
  for (const BoxTap& tap : strip.taps) {
    const T* x = strip.x + first * strip.x_step + channels.in + tap.offset * filter.in_channels;
    const T* row = filter.weights + channels.out + tap.index * depth * filter.out_channels;
    const T* const end = x + depth;
#pragma nounroll
    do {
      const Vec<T> weights = simd::Load(row);
      simd::Cursor<const T> pixel(x, 0, strip.x_step);
      Unroll<kPixels>([&](auto i) INLINE_LAMBDA {
        const T* from = pixel.Next();
        const Vec<T> values = kMode == Mode::kDepthwise ? simd::Load(from) : simd::Splat(*from);
        sums[i] = simd::MulAdd(values, weights, sums[i]);
      });
      row += filter.out_channels;
    } while (++x != end);
  }
  if constexpr (std::is_same_v<T, float>) {
    const Vec<float> bias = simd::Load(filter.bias + channels.out);
    const Vec<float> low = filter.low;
    const Vec<float> high = filter.high;
    Unroll<kPixels>([&](auto i)
                        INLINE_LAMBDA { sums[i] = simd::Clamp(sums[i] + bias, low, high); });
  }
  simd::Cursor<T> pixel(strip.out, first * strip.out_step + channels.out, strip.out_step);
  Unroll<kLanes>([&](auto less) INLINE_LAMBDA {
    constexpr size_t kUsed = kLanes - less;
    if (kUsed != channels.lanes) return;
    Unroll<kPixels>([&](auto i) INLINE_LAMBDA { simd::StoreFirst(pixel.Next(), sums[i], kUsed); });
  });
}

// Covers the whole tiles of the strip, of which the last may overlap the one before it. So may the
// last vector of a group.
template <typename T, Mode kMode, int32_t kPixels>
MICRO_KERNEL void ConvolveTiles(const Strip<T>& given_strip, const Filter<T>& given_filter) {
  const Strip<T> strip = given_strip;
  const Filter<T> filter = given_filter;
  const size_t groups = kMode == Mode::kDepthwise ? 1 : filter.in_channels / filter.depth;
  const size_t outputs = filter.out_channels / groups;
  const size_t lanes = std::min<size_t>(outputs, kLanes);
  for (size_t next = 0; next < strip.pixels; next += kPixels) {
    for (size_t group = 0; group < groups; ++group) {
      for (size_t done = 0; done < outputs; done += kLanes) {
        const size_t channel = group * outputs + std::min(done, outputs - lanes);
        ConvolveTile<T, kMode, kPixels>(
            strip, filter, std::min(next, strip.pixels - kPixels),
            {kMode == Mode::kDepthwise ? channel : group * filter.depth, channel, lanes});
      }
    }
  }
}

template <typename T, Mode kMode>
void ConvolveStrip(const Strip<T>& strip, const Filter<T>& filter) {
  constexpr size_t kHalf = kTilePixels / 2;
  if (strip.pixels >= kTilePixels) return ConvolveTiles<T, kMode, kTilePixels>(strip, filter);
  if (strip.pixels >= kHalf) return ConvolveTiles<T, kMode, kHalf>(strip, filter);
  if (strip.pixels > 0) ConvolveTiles<T, kMode, 1>(strip, filter);
}

bool HasLaneForEachGroup(const Convolution& conv) {
  return conv.in_channels == conv.groups && conv.out_channels == conv.groups && conv.groups > 1;
}

// A pixel of few channels loads a whole vector all the same, unless that would leave the input.
size_t PixelsWithWholeVectors(const Runs& run, size_t channels) {
  if (channels >= kLanes || run.taps.empty()) return run.count;
  const size_t last_tap = run.in + run.taps.back().offset;
  size_t pixels = run.count;
  while (pixels > 0 && (run.in_count - last_tap - (pixels - 1) * run.in_step) * channels < kLanes) {
    --pixels;
  }
  return pixels;
}

template <typename T>
class DirectConvolution final : public Operator {
 public:
  Status Prepare(const Convolution& conv, const Fusion& fusion) {
    conv_ = conv;
    walk_ = WalkOverPixels(conv, CostOfDirect(conv), {}, scratch());
    weights_ = scratch().template Add<T>(int64_t{conv.patch_size() * conv.out_channels} + kLanes);
    bias_ = scratch().template Add<float>(int64_t{conv.out_channels} + kLanes);
    epilogue_.Prepare(fusion, conv.out_channels, 1, /*takes_addend=*/false, scratch());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const size_t inputs = conv_.in_channels;
    const size_t outputs = conv_.out_channels;
    T* weights = weights_.In(arguments.scratch);
    float* bias = bias_.In(arguments.scratch);
    simd::Copy(arguments.input<T>(1), conv_.patch_size() * outputs, weights);
    simd::Store(weights + conv_.patch_size() * outputs, 0);
    simd::ForEachVector(outputs, [&](size_t channel, size_t lanes) {
      simd::Store(bias + channel, LoadBias(epilogue.bias(), channel, lanes));
    });
    const Filter<T> filter{weights, bias,           conv_.group_inputs(), inputs,
                           outputs, epilogue.low(), epilogue.high()};
    walk_.ForEachRuns(arguments.scratch, [&](const Runs& run) {
      const auto strip = [&](size_t begin, size_t end) {
        return Strip<T>{run.taps,
                        end - begin,
                        arguments.input<T>() + (run.in + begin * run.in_step) * inputs,
                        run.in_step * inputs,
                        arguments.output<T>() + (run.out + begin * run.out_step) * outputs,
                        run.out_step * outputs};
      };
      size_t done = 0;
      if constexpr (std::is_same_v<T, float>) {
        done = HasLaneForEachGroup(conv_) ? PixelsWithWholeVectors(run, inputs) : 0;
        ConvolveStrip<T, Mode::kDepthwise>(strip(0, done), filter);
      }
      if (done < run.count) ConvolveStrip<T, Mode::kDense>(strip(done, run.count), filter);
    });
    epilogue.FinishAtOnce();
  }

 private:
  Convolution conv_;
  WindowWalk walk_;
  ScratchArray<T> weights_;
  ScratchArray<float> bias_;
  Epilogue epilogue_;
};

}  // namespace

size_t LengthOfRuns(const Convolution& conv) {
  const auto& [planes, rows, columns] = conv.window;
  return std::max<size_t>(conv.batch, std::max({planes.Interior().size(), rows.Interior().size(),
                                                columns.Interior().size()}));
}

WindowWalk WalkOverPixels(const Convolution& conv, Cycles cost, WindowWalk::Options options,
                          ScratchLayout& scratch) {
  options.runs_are_pixels = true;
  options.cost_per_tap = static_cast<int64_t>(cost / conv.out_pixels() / (conv.taps() + 2)) + 1;
  return {static_cast<int32_t>(conv.batch), 1, conv.window, options, scratch};
}

Cycles CostOfDirect(const Convolution& conv) {
  const float run = LengthOfRuns(conv);
  const size_t groups = HasLaneForEachGroup(conv) ? 1 : conv.groups;
  const float vectors = groups * DivideRoundingUp<size_t>(conv.out_channels / groups, kLanes);
  // Short runs fill their tiles badly.
  const float products = conv.taps() * (2 * conv.group_inputs() * (1 + 4 / run) + 0.5F);
  return conv.out_pixels() * (vectors * (products + 6 + 18 / run) + 110 / run);
}

OperatorPtr PrepareDirect(const Convolution& conv, const Fusion& fusion) {
  return conv.dtype == DType::kInt32 ? Prepare<DirectConvolution<int32_t>>(conv, fusion)
                                     : Prepare<DirectConvolution<float>>(conv, fusion);
}

}  // namespace kernels::ops
