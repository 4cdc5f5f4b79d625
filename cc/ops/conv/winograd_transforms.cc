#include "cc/ops/conv/winograd_transforms.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cc/simd/loops.h"

namespace kernels::ops::conv::winograd {
namespace {

using simd::kLanes;
using simd::MulAdd;
using simd::Unroll;
using Floats = simd::Vec<float>;
using Line = std::array<Floats, kSide>;

// Polynomials are evaluated at 0, ±kA, ±kB and infinity. A pair near to reciprocal keeps the
// transforms well conditioned, unlike the textbook's 1 and 2, and all their powers here are exact.
constexpr float kA = 0.625F;
constexpr float kB = 1.5F;

// V8 builds a vector constant anew at each use, in several instructions. This one is built once.
ALWAYS_INLINE Floats Constant(float value) {
  Floats vector = value;
  simd::ComputeNow(vector);
  return vector;
}

ALWAYS_INLINE Line LoadLine(const float* from, size_t stride) {
  Line line;
  Unroll<kSide>([&](auto i) INLINE_LAMBDA { line[i] = simd::Load(from + i * stride); });
  return line;
}

// The last vector overlaps the one before it rather than hang over the end.
template <typename Body>
ALWAYS_INLINE void ForEachChannelVector(size_t channels, const Body& body) {
  for (size_t c = 0; c < channels; c += kLanes) body(std::min(c, channels - kLanes));
}

// These return the transform along one axis.
ALWAYS_INLINE auto InputTransform() {
  const Floats a = Constant(kA);
  const Floats b = Constant(kB);
  const Floats minus_a2 = Constant(-kA * kA);
  const Floats minus_b2 = Constant(-kB * kB);
  return [=](const Line& d) INLINE_LAMBDA {
    const Floats even_a = MulAdd(d[2], minus_b2, d[4]);
    const Floats even_b = MulAdd(d[2], minus_a2, d[4]);
    const Floats odd_a = MulAdd(d[1], minus_b2, d[3]);
    const Floats odd_b = MulAdd(d[1], minus_a2, d[3]);
    return Line{MulAdd(MulAdd(d[0], minus_b2, d[2]), minus_a2, even_a),
                even_a + odd_a * a,
                even_a - odd_a * a,
                even_b + odd_b * b,
                even_b - odd_b * b,
                MulAdd(odd_a, minus_a2, MulAdd(d[3], minus_b2, d[5]))};
  };
}

template <int32_t kOutputs>
ALWAYS_INLINE auto OutputTransform() {
  const Floats a = Constant(kA);
  const Floats b = Constant(kB);
  const Floats a2 = Constant(kA * kA);
  const Floats b2 = Constant(kB * kB);
  return [=](const Line& m) INLINE_LAMBDA {
    const Floats even_a = m[1] + m[2];
    const Floats even_b = m[3] + m[4];
    const Floats odd_a = (m[1] - m[2]) * a;
    const Floats odd_b = (m[3] - m[4]) * b;
    if constexpr (kOutputs == 2) {
      return std::array{m[0] + even_a + even_b, odd_a + odd_b + m[5]};
    } else {
      return std::array{m[0] + even_a + even_b, odd_a + odd_b, MulAdd(even_a, a2, even_b * b2),
                        MulAdd(odd_a, a2, MulAdd(odd_b, b2, m[5]))};
    }
  };
}

// Applies `transform` down the columns of a tile and then along its rows.
template <int32_t kOutputs, typename Transform, typename Finish>
ALWAYS_INLINE void TransformTile(const float* from, size_t from_line_stride, size_t channels,
                                 float* to, size_t to_line_stride, const Transform& transform,
                                 const Finish& finish) {
  std::array<Line, kOutputs> halfway;
#pragma nounroll
  for (int32_t column = 0; column < kSide; ++column) {
    const auto result = transform(LoadLine(from + column * channels, from_line_stride));
    Unroll<kOutputs>([&](auto row) INLINE_LAMBDA { halfway[row][column] = result[row]; });
  }
#pragma nounroll
  for (const Line& line : halfway) {
    const auto result = transform(line);
    Unroll<kOutputs>([&](auto i)
                         INLINE_LAMBDA { simd::Store(to + i * channels, finish(result[i])); });
    to += to_line_stride;
  }
}

template <int32_t kOutputs>
MICRO_KERNEL bool TransformOutputTo(const float* points, const gemm::Destination& out,
                                    size_t line_stride) {
  const size_t channels = out.row_stride;
  const auto transform = OutputTransform<kOutputs>();
  const Floats low = out.low;
  const Floats high = out.high;
  // A NaN or an infinity among the sums stays in their total.
  Floats total = 0;
  ForEachChannelVector(channels, [&](size_t c) INLINE_LAMBDA {
    const Floats bias = LoadBias(out.bias, c);
    const auto finish = [&](Floats sum) INLINE_LAMBDA {
      total += sum;
      return simd::Clamp(sum + bias, low, high);
    };
    TransformTile<kOutputs>(points + c, kSide * channels, channels, out.data + c, line_stride,
                            transform, finish);
  });
  return std::isfinite(simd::SumOfLanes(total));
}

template <int32_t kOutputs>
MICRO_KERNEL bool TransformOutputLinesTo(float* points, size_t length) {
  const auto transform = OutputTransform<kOutputs>();
  Floats total = 0;
  simd::ForEachVector(length, [&](size_t at, size_t lanes) INLINE_LAMBDA {
    Line line;
    Unroll<kSide>(
        [&](auto i) INLINE_LAMBDA { line[i] = simd::LoadFirst(points + i * length + at, lanes); });
    const auto sums = transform(line);
    Unroll<kOutputs>([&](auto i) INLINE_LAMBDA {
      total += sums[i];
      simd::StoreFirst(points + i * length + at, sums[i], lanes);
    });
  });
  return std::isfinite(simd::SumOfLanes(total));
}

// What `tap` of a one-dimensional filter contributes to `point`.
double FilterFactor(int32_t point, int32_t tap, int32_t filter_side) {
  static constexpr std::array<double, kSide - 1> kFinite = {0, kA, -kA, kB, -kB};
  if (point == kSide - 1) return tap == filter_side - 1 ? 1 : 0;
  double factor = 1;
  for (int32_t power = 0; power < tap; ++power) factor *= kFinite[point];
  for (const double other : kFinite) {
    if (other != kFinite[point]) factor /= kFinite[point] - other;
  }
  return factor;
}

}  // namespace

[[clang::minsize]] void FilterTransform(int32_t filter_side, int32_t axes, float* matrix) {
  std::array<std::array<double, 5>, kSide> factors;
  for (int32_t point = 0; point < kSide; ++point) {
    for (int32_t tap = 0; tap < filter_side; ++tap) {
      factors[point][tap] = FilterFactor(point, tap, filter_side);
      if (axes == 1) *matrix++ = static_cast<float>(factors[point][tap]);
    }
  }
  if (axes == 1) return;
  for (int32_t point = 0; point < kPoints; ++point) {
    for (int32_t tap = 0; tap < filter_side * filter_side; ++tap) {
      *matrix++ = static_cast<float>(factors[point / kSide][tap / filter_side] *
                                     factors[point % kSide][tap % filter_side]);
    }
  }
}

MICRO_KERNEL void TransformInput(const float* pixels, size_t line_stride, size_t channels,
                                 float* points) {
  const auto transform = InputTransform();
  ForEachChannelVector(channels, [&](size_t c) INLINE_LAMBDA {
    TransformTile<kSide>(pixels + c, line_stride, channels, points + c, kSide * channels, transform,
                         [](Floats x) INLINE_LAMBDA { return x; });
  });
}

bool TransformOutput(int32_t filter_side, const float* points, const gemm::Destination& out,
                     size_t line_stride) {
  const auto transform =
      filter_side == 3 ? TransformOutputTo<OutputSide(3)> : TransformOutputTo<OutputSide(5)>;
  return transform(points, out, line_stride);
}

MICRO_KERNEL void TransformInputLines(const std::array<const float*, kSide>& lines, size_t length,
                                      float* points, size_t line_stride) {
  const auto transform = InputTransform();
  const std::array<const float*, kSide> from = lines;
  simd::ForEachVector(length, [&](size_t at, size_t lanes) INLINE_LAMBDA {
    Line line;
    Unroll<kSide>([&](auto i) INLINE_LAMBDA { line[i] = simd::LoadFirst(from[i] + at, lanes); });
    line = transform(line);
    simd::Cursor<float> to(points, at, line_stride);
    Unroll<kSide>([&](auto i) INLINE_LAMBDA { simd::StoreFirst(to.Next(), line[i], lanes); });
  });
}

bool TransformOutputLines(int32_t filter_side, float* points, size_t length) {
  return filter_side == 3 ? TransformOutputLinesTo<OutputSide(3)>(points, length)
                          : TransformOutputLinesTo<OutputSide(5)>(points, length);
}

}  // namespace kernels::ops::conv::winograd
