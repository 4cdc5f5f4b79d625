// The filter's gradient along the runs of a WindowWalk. Each task has sums of its own, which are
// added up in order, so the result is the same on any number of threads.
#include <algorithm>
#include <array>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/direct/direct.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv {
namespace {

using simd::kLanes;
using simd::Unroll;
using Floats = simd::Vec<float>;

// A row of the filter is one input channel of one tap. This many have a register each for their
// addresses, and nearly hide the latency of a multiply-add.
constexpr size_t kTileRows = 6;
constexpr size_t kMaxTasks = 16;

struct Tile {
  std::array<const float*, kTileRows> x;
  std::array<float*, kTileRows> sums;
  size_t rows = 0;
};

// Adds, for each row of the tile, the products of a run of its inputs with the pixels of `dy`.
MICRO_KERNEL void AddProducts(const Tile& tile, const Runs& run, size_t in_channels,
                              const float* dy, size_t out_channels) {
  const size_t x_step = run.in_step * in_channels;
  const size_t dy_step = run.out_step * out_channels;
  std::array<const float*, kTileRows> x;
  Unroll<kTileRows>([&](size_t i) INLINE_LAMBDA { x[i] = tile.x[i < tile.rows ? i : 0]; });
  simd::ForEachVector(out_channels, [&](size_t channel, size_t lanes) INLINE_LAMBDA {
    std::array<Floats, kTileRows> sums{};
    simd::Cursor<const float> pixel(dy, channel, dy_step);
#pragma nounroll
    for (size_t left = run.count, at = 0; left > 0; --left, at += x_step) {
      const Floats gradient = simd::LoadFirst(pixel.Next(), lanes);
      Unroll<kTileRows>([&](auto i) INLINE_LAMBDA {
        sums[i] = simd::MulAdd(simd::Splat(x[i][at]), gradient, sums[i]);
      });
    }
    Unroll<kTileRows>([&](size_t i) INLINE_LAMBDA {
      if (i >= tile.rows) return;
      float* to = tile.sums[i] + channel;
      simd::StoreFirst(to, simd::LoadFirst(to, lanes) + sums[i], lanes);
    });
  });
}

void AddRun(const Convolution& conv, const Runs& run, const float* x, const float* dy,
            float* sums) {
  const size_t inputs = conv.in_channels;
  const size_t outputs = conv.out_channels;
  Tile tile;
  const auto flush = [&] {
    AddProducts(tile, run, inputs, dy + run.out * outputs, outputs);
    tile.rows = 0;
  };
  for (const BoxTap& tap : run.taps) {
    for (size_t channel = 0; channel < inputs; ++channel) {
      tile.x[tile.rows] = x + (run.in + tap.offset) * inputs + channel;
      tile.sums[tile.rows] = sums + (tap.index * inputs + channel) * outputs;
      if (++tile.rows == kTileRows) flush();
    }
  }
  if (tile.rows > 0) flush();
}

}  // namespace

Cycles CostOfDirectFilterGradient(const Convolution& conv) {
  if (conv.groups > 1) return kUnfit;
  const float run = LengthOfRuns(conv);
  const float tiles = DivideRoundingUp<size_t>(conv.patch_size(), kTileRows);
  const float vectors = DivideRoundingUp<size_t>(conv.out_channels, kLanes);
  return conv.out_pixels() * (tiles * (vectors * (8 + 60 / run) + 70 / run) + 85 / run);
}

OperatorPtr PrepareDirectFilterGradient(const Convolution& conv) {
  COUNT_PATH("conv/direct filter gradient");
  DCHECK(conv.groups == 1);
  ScratchLayout layout;
  const WindowWalk walk =
      WalkOverPixels(conv, CostOfDirectFilterGradient(conv), {.max_tasks = kMaxTasks}, layout);
  const size_t size = conv.patch_size() * conv.out_channels;
  const auto task_sums = layout.Add<float>(walk.tasks(), size);
  return MakeOperator(layout, [=](const Arguments& arguments) {
    float* sums = task_sums.In(arguments.scratch);
    simd::Fill(sums, walk.tasks() * size, 0);
    walk.ForEachRuns(arguments.scratch, [&](const Runs& run) {
      AddRun(conv, run, arguments.input(0), arguments.input(1), sums + run.task * size);
    });
    simd::Copy(sums, size, arguments.output());
    for (size_t task = 1; task < walk.tasks(); ++task) {
      simd::AddScaled(sums + task * size, size, 1, arguments.output());
    }
  });
}

}  // namespace kernels::ops::conv
