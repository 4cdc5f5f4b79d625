#include "cc/ops/conv/winograd_guard.h"

#include <algorithm>
#include <array>
#include <limits>

#include "cc/ops/conv/winograd_transforms.h"
#include "cc/ops/pool/pool.h"
#include "cc/runtime/parallel_any.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv::winograd {
namespace {

using simd::kLanes;
using simd::Unroll;
using Floats = simd::Vec<float>;

// How many times a window's largest magnitude its tile may hold. docs/differences.md promises it.
constexpr float kMaxRatio = 256;

// The largest magnitude among each pixel's channels. Without their signs, floats are ordered as
// their bits are.
MICRO_KERNEL void MeasurePixels(const float* x, size_t pixels, size_t channels, float* magnitudes) {
  simd::Mask unsigned_bits = std::numeric_limits<int32_t>::max();
  simd::ComputeNow(unsigned_bits);
  for (size_t first = 0; first < pixels; first += kLanes) {
    const size_t count = std::min<size_t>(pixels - first, kLanes);
    std::array<const float*, kLanes> from;
    Unroll<kLanes>(
        [&](size_t i) INLINE_LAMBDA { from[i] = x + (first + std::min(i, count - 1)) * channels; });
    std::array<simd::Mask, kLanes> most{};
    simd::ForEachVector(channels, [&](size_t channel, size_t lanes) INLINE_LAMBDA {
      Unroll<kLanes>([&](auto i) INLINE_LAMBDA {
        const auto bits = simd::BitCast<int32_t>(simd::LoadFirst(from[i] + channel, lanes));
        most[i] = simd::KeepGreater(most[i], bits & unsigned_bits);
      });
    });
    simd::Transpose(most[0], most[1], most[2], most[3]);
    const simd::Mask of_pixels =
        simd::KeepGreater(simd::KeepGreater(most[0], most[1]), simd::KeepGreater(most[2], most[3]));
    simd::StoreFirst(magnitudes + first, simd::BitCast<float>(of_pixels), count);
  }
}

// Gives each lane the largest of its tile, which is 1, 2 or 4 lanes wide.
ALWAYS_INLINE Floats LargestOfTiles(Floats x, int32_t tile_width) {
  if (tile_width >= 2) x = simd::KeepGreater(x, simd::Shuffle<1, 0, 3, 2>(x, x));
  if (tile_width == 4) x = simd::KeepGreater(x, simd::Shuffle<2, 3, 0, 1>(x, x));
  return x;
}

// Flags the drowned outputs of a strip, given their `windows`, and returns whether there is one.
// The windows of a tile's outputs cover the inputs that it reads.
MICRO_KERNEL bool FlagDrowned(const float* windows, size_t height, size_t width, int32_t tile_width,
                              bool* drowned) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  bool found = false;
  for (size_t column = 0; column < width; column += kLanes) {
    const size_t lanes = std::min<size_t>(width - column, kLanes);
    Floats most = 0;
    Floats least = kInfinity;
#pragma nounroll
    for (size_t at = column; at < height * width; at += width) {
      most = simd::KeepGreater(most, simd::LoadFirst(windows + at, lanes));
      least = simd::KeepLess(least, simd::LoadFirst(windows + at, lanes, kInfinity));
    }
    most = LargestOfTiles(most, tile_width);
    if (!simd::AnyLane(least * kMaxRatio < most)) [[likely]]
      continue;
    found = true;
#pragma nounroll
    for (size_t at = column; at < height * width; at += width) {
      const simd::Mask flags = simd::LoadFirst(windows + at, lanes) * kMaxRatio < most;
      simd::StoreFirst(reinterpret_cast<uint8_t*>(drowned + at), simd::Convert<uint8_t>(-flags),
                       lanes);
    }
  }
  return found;
}

}  // namespace

Status Guard::Prepare(const Convolution& conv, const Tiling& tiling, ScratchLayout& scratch) {
  conv_ = conv;
  tile_height_ = OutputSide(conv.window.rows.filter);
  tile_width_ = tiling.axes == 2 ? tile_height_ : 1;
  pixel_magnitudes_ = scratch.Add<float>(conv.in_pixels());
  window_magnitudes_ = scratch.Add<float>(conv.out_pixels());
  drowned_ = scratch.Add<bool>(conv.out_pixels());
  const Pooling pooling{static_cast<int32_t>(conv.batch), 1, conv.window};
  return max_pool_.Adopt(PrepareMaxPool(pooling, DType::kFloat32), scratch);
}

void Guard::Measure(const Arguments& arguments) const {
  // Few enough for V8 to switch to optimised code during the first large image.
  constexpr size_t kPixelsAtOnce = 256;
  const size_t channels = conv_.in_channels;
  float* magnitudes = pixel_magnitudes_.In(arguments.scratch);
  ParallelFor(conv_.in_pixels(), channels / kLanes + 2, [&](size_t begin, size_t end, size_t) {
    for (; begin < end; begin += kPixelsAtOnce) {
      MeasurePixels(arguments.input() + begin * channels, std::min(kPixelsAtOnce, end - begin),
                    channels, magnitudes + begin);
    }
  });
  max_pool_.Run({std::array<const void*, 1>{magnitudes},
                 std::array<void*, 1>{window_magnitudes_.In(arguments.scratch)},
                 arguments.scratch});
}

const bool* Guard::FindDrowned(const Arguments& arguments, const Epilogue::Bound& epilogue) const {
  const auto& [planes, rows, columns] = conv_.window;
  bool* drowned = drowned_.In(arguments.scratch);
  std::fill_n(drowned, conv_.out_pixels(), false);
  const auto find = [&](size_t begin, size_t end, size_t) {
    bool found = false;
    for (size_t strip = begin; strip < end; ++strip)
      found |= FindInStrip(arguments, epilogue, strip);
    return found;
  };
  const size_t strips = conv_.batch * DivideRoundingUp(rows.out, tile_height_);
  return ParallelAny(strips, Cost{tile_height_} * columns.out, find) ? drowned : nullptr;
}

bool Guard::FindInStrip(const Arguments& arguments, const Epilogue::Bound& epilogue,
                        size_t strip) const {
  const auto& [planes, rows, columns] = conv_.window;
  const size_t down = DivideRoundingUp(rows.out, tile_height_);
  const auto [row, height] = gemm::PieceAt(strip % down * tile_height_, tile_height_, rows.out);
  const size_t first = (strip / down * rows.out + row) * columns.out;
  const float* windows = window_magnitudes_.In(arguments.scratch);
  bool* drowned = drowned_.In(arguments.scratch);
  if (!FlagDrowned(windows + first, height, columns.out, tile_width_, drowned + first))
    return false;

  const size_t channels = conv_.out_channels;
  const gemm::Destination out = gemm::DestinationOf(arguments, channels, epilogue);
  bool needs_sums = false;
  for (size_t pixel = first; pixel < first + height * columns.out; ++pixel) {
    if (!drowned[pixel]) continue;
    // The pool gives -infinity for a window of padding alone.
    if (windows[pixel] > 0) {
      needs_sums = true;
      continue;
    }
    drowned[pixel] = false;
    const gemm::Destination own = out.At(pixel, 0);
    simd::Fill(own.data, channels, 0);
    gemm::StoreSums(own.data, 1, channels, own);
    epilogue.FinishBlock(pixel, 1, 0, channels);
  }
  return needs_sums;
}

}  // namespace kernels::ops::conv::winograd
