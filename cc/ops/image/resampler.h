// Resampling whose columns are the same in every row, as in a resize or a crop.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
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

// The sample at a finite `position`, clamped to an axis of `size` steps of `stride` elements.
inline Sample SampleAt(double position, int32_t size, size_t stride) {
  const double inside = std::clamp<double>(position, 0, size - 1);
  const auto low = static_cast<uint32_t>(inside);
  const double weight = inside - low;
  const uint32_t high = weight > 0 ? low + 1 : low;
  return {static_cast<uint32_t>(low * stride), static_cast<uint32_t>(high * stride),
          static_cast<float>(weight)};
}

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

// Halves round up, as in JavaScript. Adding a half first would round up the double just below one.
inline double RoundToPixel(double position) {
  const double below = std::floor(position);
  return position - below >= 0.5 ? below + 1 : below;
}

ALWAYS_INLINE Vec<float> Lerp(Vec<float> low, Vec<float> high, Vec<float> weight) {
  return simd::MulAdd(high - low, weight, low);
}

template <Interpolation kMethod, typename Out, typename V>
ALWAYS_INLINE Vec<Out> Blend(V low, V high, Vec<float> weight) {
  if constexpr (kMethod == Interpolation::kNearest) {
    return simd::Convert<Out>(low);
  } else {
    return Lerp(simd::Convert<float>(low), simd::Convert<float>(high), weight);
  }
}

// Samples one input row, of `length` elements, at each of `columns`.
template <Interpolation kMethod, typename In, typename Out>
MICRO_KERNEL void SampleRow(const In* row, size_t length, std::span<const Sample> columns,
                            size_t channels, Out* out) {
  const auto blend = [&](Sample at, size_t channel, size_t lanes) INLINE_LAMBDA {
    const Vec<In> low = simd::LoadFirst(row + at.low + channel, lanes);
    const Vec<In> high = simd::LoadFirst(row + at.high + channel, lanes);
    simd::StoreFirst(out + channel, Blend<kMethod, Out>(low, high, at.weight), lanes);
  };
  if (channels >= kLanes) {
    for (const Sample at : columns) {
      for (size_t c = 0; c < channels - kLanes; c += kLanes) blend(at, c, kLanes);
      blend(at, channels - kLanes, kLanes);
      out += channels;
    }
    return;
  }
  const Sample* s = columns.data();
  const Sample* end = s + columns.size();
  for (; channels == 1 && end - s >= kLanes; s += kLanes, out += kLanes) {
    const Vec<In> low{row[s[0].low], row[s[1].low], row[s[2].low], row[s[3].low]};
    const Vec<In> high{row[s[0].high], row[s[1].high], row[s[2].high], row[s[3].high]};
    const Vec<float> weight{s[0].weight, s[1].weight, s[2].weight, s[3].weight};
    simd::Store(out, Blend<kMethod, Out>(low, high, weight));
  }
  // A whole vector for each pixel where that stays inside both rows: the next overwrites the rest.
  for (const Sample* last = end - (channels == 1 ? 0 : 1); s != end; ++s, out += channels) {
    if (channels > 1 && s != last && s->high + kLanes <= length) [[likely]] {
      blend(*s, 0, kLanes);
    } else {
      blend(*s, 0, channels);
    }
  }
}

MICRO_KERNEL inline void BlendRows(const float* low, const float* high, float weight, size_t length,
                                   float* out) {
  const auto blend = [&](Vec<float> a, Vec<float> b) { return Lerp(a, b, weight); };
  simd::Transform(length, out, blend, low, high);
}

// Makes output rows from input rows. It keeps the last two that it has sampled along their width,
// since an enlargement uses each several times.
template <typename In, typename Out>
class Resampler {
 public:
  // Bilinear interpolation takes `scratch` for two rows of `columns`.
  Resampler(const Resampling& sizes, Interpolation method, std::span<const Sample> columns,
            Out* scratch)
      : method_(method),
        channels_(sizes.channels),
        in_row_(sizes.in_row()),
        out_row_(columns.size() * channels_),
        columns_(columns),
        kept_{{{nullptr, scratch}, {nullptr, scratch + out_row_}}} {}

  void MakeRow(const In* image, Sample row, Out* out) {
    const In* low = image + row.low;
    if (method_ == Interpolation::kNearest) return PickRow(low, out);
    if constexpr (std::is_same_v<Out, float>) {
      if (kept_[0].source != low) std::swap(kept_[0], kept_[1]);
      Keep(low, kept_[0]);
      const bool between = row.high != row.low;
      if (between) Keep(image + row.high, kept_[1]);
      BlendRows(kept_[0].values, kept_[between ? 1 : 0].values, row.weight, out_row_, out);
    }
  }

 private:
  struct SampledRow {
    const In* source;
    Out* values;
  };

  void Keep(const In* source, SampledRow& row) const {
    if (std::exchange(row.source, source) == source) return;
    SampleRow<Interpolation::kBilinear>(source, in_row_, columns_, channels_, row.values);
  }

  void PickRow(const In* source, Out* out) {
    if (kept_[0].source == source) return simd::Copy(kept_[0].values, out_row_, out);
    SampleRow<Interpolation::kNearest>(source, in_row_, columns_, channels_, out);
    kept_[0] = {source, out};
  }

  Interpolation method_;
  size_t channels_;
  size_t in_row_;
  size_t out_row_;
  std::span<const Sample> columns_;
  std::array<SampledRow, 2> kept_;
};

}  // namespace kernels::ops::image
