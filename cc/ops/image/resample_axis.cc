#include "cc/ops/image/resample_axis.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "cc/ops/image/filters.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops {
namespace {

using enum ResamplingFilter;

// The adjacent inputs that make one output. It has none if it is extrapolated.
struct Taps {
  size_t first;
  size_t count;
};

bool IsWhole(double number) { return number == std::floor(number); }

double Rounded(double position, const AxisSampling& sampling) {
  // A ratio of whole numbers is exact. Any other has the error of a scale in float32, and is
  // rounded so too: 3 / 0.6f is 5, and not just short of it.
  const bool is_exact =
      IsWhole(sampling.numerator) && IsWhole(sampling.denominator) && IsWhole(2 * sampling.offset);
  const double at = is_exact ? position : static_cast<float>(position);
  const ResamplingFilter filter = sampling.filter;
  if (filter == kHalfDown) return std::ceil(at - 0.5);
  return filter == kCeil ? std::ceil(at) : std::floor(filter == kHalfUp ? at + 0.5 : at);
}

class AxisResampler final : public Operator {
 public:
  Status Prepare(const Lines& lines, size_t out_length, const AxisSampling& sampling) {
    lines_ = lines;
    out_length_ = out_length;
    extrapolation_value_ = sampling.extrapolation_value;
    radius_ = sampling.stretch * (sampling.filter == kCubic    ? 2
                                  : sampling.filter == kLinear ? 1
                                                               : 0);
    most_taps_ = static_cast<size_t>(std::min<double>(2 * radius_ + 2, lines.length));
    RETURN_IF_ERROR(taps_.Allocate(out_length));
    RETURN_IF_ERROR(weights_.Allocate(out_length, most_taps_));
    for (size_t i = 0; i < out_length; ++i) {
      const double position =
          (i + sampling.shift) * sampling.numerator / sampling.denominator + sampling.offset;
      taps_[i] = Weigh(position, sampling, weights_.data() + i * most_taps_);
    }
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    const size_t inner = lines_.inner;
    ParallelFor(lines_.outer * out_length_, SaturatingProduct(most_taps_, 4 + inner / 2),
                [&](size_t begin, size_t end, size_t) {
                  for (size_t row = begin; row < end; ++row) {
                    const size_t i = row % out_length_;
                    const auto [first, count] = taps_[i];
                    Blend(arguments.input() + (row / out_length_ * lines_.length + first) * inner,
                          {weights_.data() + i * most_taps_, count},
                          arguments.output() + row * inner);
                  }
                });
  }

 private:
  Taps Weigh(double position, const AxisSampling& sampling, float* weights) const {
    const auto last = static_cast<double>(lines_.length - 1);
    const auto inside = [&](double index) {
      return static_cast<size_t>(std::clamp(index, 0.0, last));
    };
    if (sampling.extrapolates != 0 && (position < 0 || position > last)) return {0, 0};
    // Further out, every tap is on the edge.
    position = std::clamp(position, -radius_, last + radius_);
    weights[0] = 1;
    if (radius_ == 0) return {inside(Rounded(position, sampling)), 1};

    const double low = std::floor(position - radius_) + 1;
    const double high = std::ceil(position + radius_) - 1;
    const Taps taps{inside(low), inside(high) - inside(low) + 1};
    std::fill_n(weights, taps.count, 0);
    double total = 0;
    for (int64_t i = 0; static_cast<double>(i) <= high - low; ++i) {
      const double index = low + static_cast<double>(i);
      if (sampling.excludes_outside != 0 && (index < 0 || index > last)) continue;
      const double distance = (index - position) / sampling.stretch;
      const double weight = sampling.filter == kCubic
                                ? image::CubicWeight(distance, sampling.cubic_a)
                                : image::LinearWeight(distance);
      weights[inside(index) - taps.first] += static_cast<float>(weight);
      total += weight;
    }
    for (float& weight : std::span(weights, taps.count)) weight /= static_cast<float>(total);
    return taps;
  }

  MICRO_KERNEL void Blend(const float* x, std::span<const float> weights, float* out) const {
    const size_t inner = lines_.inner;
    simd::ForEachVector(inner, [&](size_t i, size_t lanes) INLINE_LAMBDA {
      // A sum that starts from -0 gives a lone term as it is.
      simd::Vec<float> sum = weights.empty() ? extrapolation_value_ : -0.0F;
#pragma nounroll
      for (const float* from = x + i; const float weight : weights) {
        sum += simd::LoadFirst(std::exchange(from, from + inner), lanes) * weight;
      }
      simd::StoreFirst(out + i, sum, lanes);
    });
  }

  Lines lines_;
  size_t out_length_;
  float extrapolation_value_;
  double radius_;
  size_t most_taps_;
  Buffer<Taps> taps_;
  Buffer<float> weights_;
};

}  // namespace

OperatorPtr PrepareResampleAxis(const Lines& lines, size_t out_length,
                                const AxisSampling& sampling) {
  return Prepare<AxisResampler>(lines, out_length, sampling);
}

}  // namespace kernels::ops
