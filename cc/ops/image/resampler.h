// Resampling whose columns are the same in every row, as in a resize or a crop.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "cc/base/resampling.h"
#include "cc/simd/loops.h"
#include "cc/simd/vec.h"

namespace kernels::ops::image {

using simd::kLanes;
using simd::Vec;

// A point `weight` of the way from `low` to `high`, which are offsets in elements.
struct Sample {
  uint32_t low;
  uint32_t high;
  float weight;
};

// Calls `visit(entry, rows)` for each image that has rows among those from `begin` up to `end` of a
// batch.
template <typename Visit>
ALWAYS_INLINE void ForEachImage(size_t begin, size_t end, int32_t height, const Visit& visit) {
  auto first = static_cast<int32_t>(begin % height);
  for (size_t entry = begin / height; begin < end; ++entry, first = 0) {
    const auto count = static_cast<int32_t>(std::min<size_t>(height - first, end - begin));
    visit(entry, Range{first, first + count});
    begin += count;
  }
}

ALWAYS_INLINE Vec<float> Lerp(Vec<float> low, Vec<float> high, Vec<float> weight) {
  return simd::MulAdd(high - low, weight, low);
}

// Output pixels at each of `rows` and each of `columns` of one image.
template <typename In, typename Out>
struct Patch {
  const In* image;
  // How many elements may be read from `image` on.
  size_t readable;
  size_t channels;
  std::span<const Sample> rows;
  std::span<const Sample> columns;
  Out* out;
  size_t out_stride;
};

// How many input pixels make an output pixel.
enum class Taps : uint8_t { kNearest, kAlongRow, kFourCorners };

// `read(row, side)` gives the values at one side, `low` or `high`, of the columns' samples.
template <Taps kTaps, typename Out, typename Read>
ALWAYS_INLINE Vec<Out> Interpolate(const Read& read, Sample row, Vec<float> column_weights) {
  if constexpr (kTaps == Taps::kNearest) {
    return simd::Convert<Out>(read(row.low, &Sample::low));
  } else {
    const auto along = [&](uint32_t offset) INLINE_LAMBDA {
      return Lerp(simd::Convert<float>(read(offset, &Sample::low)),
                  simd::Convert<float>(read(offset, &Sample::high)), column_weights);
    };
    if constexpr (kTaps == Taps::kAlongRow) return along(row.low);
    return Lerp(along(row.low), along(row.high), row.weight);
  }
}

template <Taps kTaps, typename In, typename Out>
ALWAYS_INLINE void SampleRow(const Patch<In, Out>& patch, Sample row, Out* out) {
  const size_t channels = patch.channels;
  const auto pixel = [&](Sample column, size_t channel, size_t loaded_lanes) INLINE_LAMBDA {
    const auto read = [&](uint32_t offset, auto side) INLINE_LAMBDA {
      return simd::LoadFirst(patch.image + offset + column.*side + channel, loaded_lanes);
    };
    return Interpolate<kTaps, Out>(read, row, column.weight);
  };
  if (channels >= kLanes) {
    for (const Sample column : patch.columns) {
#pragma nounroll
      for (size_t c = 0; c < channels - kLanes; c += kLanes) {
        simd::Store(out + c, pixel(column, c, kLanes));
      }
      simd::Store(out + channels - kLanes, pixel(column, channels - kLanes, kLanes));
      out += channels;
    }
    return;
  }
  const Sample* s = patch.columns.data();
  const Sample* end = s + patch.columns.size();
  for (; channels == 1 && end - s >= kLanes; s += kLanes, out += kLanes) {
    const auto read = [&](uint32_t offset, auto side) INLINE_LAMBDA {
      const In* from = patch.image + offset;
      return Vec<In>{from[s[0].*side], from[s[1].*side], from[s[2].*side], from[s[3].*side]};
    };
    const Vec<float> weights{s[0].weight, s[1].weight, s[2].weight, s[3].weight};
    simd::Store(out, Interpolate<kTaps, Out>(read, row, weights));
  }
  // Each pixel takes a whole vector where there is room for one. The next overwrites the surplus.
  const size_t readable = patch.readable - row.high;
  const auto can_load = [&] { return s->high + kLanes <= readable; };
  for (; channels > 1 && end - s > 1 && can_load(); ++s, out += channels) {
    simd::Store(out, pixel(*s, 0, kLanes));
  }
  for (; s != end; ++s, out += channels) {
    simd::StoreFirst(out, can_load() ? pixel(*s, 0, kLanes) : pixel(*s, 0, channels), channels);
  }
}

template <Taps kTaps, typename In, typename Out>
MICRO_KERNEL void SamplePatch(const Patch<In, Out>& given) {
  const Patch<In, Out> patch = given;
  Out* out = patch.out;
  for (const Sample row : patch.rows) {
    SampleRow<kTaps>(patch, row, std::exchange(out, out + patch.out_stride));
  }
}

MICRO_KERNEL inline void BlendRows(const float* low, const float* high, float weight, size_t length,
                                   float* out) {
  const auto blend = [&](Vec<float> a, Vec<float> b) { return Lerp(a, b, weight); };
  simd::Transform(length, out, blend, low, high);
}

// An enlargement uses each input row several times, so it samples each once along its width, and
// keeps the last two in `scratch`.
template <typename In>
void BlendKeptRows(const Patch<In, float>& patch, float* scratch) {
  struct KeptRow {
    uint32_t offset;
    float* values;
  };
  const size_t length = patch.columns.size() * patch.channels;
  KeptRow low{UINT32_MAX, scratch};
  KeptRow high{UINT32_MAX, scratch + length};
  const auto keep = [&](uint32_t offset, KeptRow& kept) {
    if (std::exchange(kept.offset, offset) == offset) return;
    const Sample row{offset, offset, 0};
    SamplePatch<Taps::kAlongRow, In, float>(
        {patch.image, patch.readable, patch.channels, {&row, 1}, patch.columns, kept.values, 0});
  };
  for (float* out = patch.out; const Sample row : patch.rows) {
    if (low.offset != row.low) std::swap(low, high);
    keep(row.low, low);
    const bool between = row.high != row.low;
    if (between) keep(row.high, high);
    BlendRows(low.values, between ? high.values : low.values, row.weight, length,
              std::exchange(out, out + patch.out_stride));
  }
}

template <typename In, typename Out>
void RepeatNearestRows(const Patch<In, Out>& patch) {
  Patch<In, Out> one = patch;
  for (size_t i = 0; i < patch.rows.size(); ++i, one.out += patch.out_stride) {
    one.rows = patch.rows.subspan(i, 1);
    if (i > 0 && patch.rows[i].low == patch.rows[i - 1].low) {
      simd::Copy(one.out - patch.out_stride, patch.columns.size() * patch.channels, one.out);
    } else {
      SamplePatch<Taps::kNearest>(one);
    }
  }
}

// Whether output rows share enough input rows, and are long enough, to repay a call for each.
inline bool ReusesRows(double in_rows, size_t out_rows, size_t out_row_length) {
  return out_row_length >= 32 && in_rows < 1.25 * static_cast<double>(out_rows);
}

// The result does not depend on `reuses_rows`, with which bilinear interpolation takes `scratch`
// for two rows of the patch.
template <typename In, typename Out>
ALWAYS_INLINE void Resample(const Patch<In, Out>& patch, Interpolation method, bool reuses_rows,
                            Out* scratch) {
  if (method == Interpolation::kNearest) {
    reuses_rows ? RepeatNearestRows(patch) : SamplePatch<Taps::kNearest>(patch);
  } else if constexpr (std::is_same_v<Out, float>) {
    reuses_rows ? BlendKeptRows(patch, scratch) : SamplePatch<Taps::kFourCorners>(patch);
  }
}

}  // namespace kernels::ops::image
