#include "cc/ops/normalize/local_response.h"

#include "cc/base/function_ref.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"
#include "cc/simd/power.h"

namespace kernels::ops {
namespace {

using Floats = simd::Vec<float>;

constexpr auto kAdd = [](Floats a, Floats b) { return a + b; };

// The scratch rows of one thread.
class Channels {
 public:
  static int64_t ScratchCount(const LocalResponse& lrn) {
    return int64_t{2} * lrn.depth + int64_t{2} * lrn.radius;
  }

  Channels(const LocalResponse& lrn, float* scratch)
      : lrn_(lrn), sums_(scratch), padded_(scratch + lrn.depth) {}

  // Where to put the terms for SumWindows.
  float* terms() const { return padded_ + lrn_.radius; }

  // Builds each window from pieces whose widths are powers of two: a running sum would be as fast,
  // but would cancel, and carry a NaN on to the end of the row. Uses the terms up.
  MICRO_KERNEL float* SumWindows() const {
    simd::Fill(padded_, lrn_.radius, 0.0f);
    simd::Fill(terms() + lrn_.depth, lrn_.radius, 0.0f);
    simd::Copy(padded_, lrn_.depth, sums_);
    const size_t rest = 2 * lrn_.radius;
    size_t covered = 1;
    for (size_t piece = 2; piece <= rest; piece *= 2) {
      simd::Transform(lrn_.depth + rest + 1 - piece, padded_, kAdd, padded_, padded_ + piece / 2);
      if ((rest & piece) == 0) continue;
      simd::Transform(lrn_.depth, sums_, kAdd, sums_, padded_ + covered);
      covered += piece;
    }
    return sums_;
  }

  // bias + alpha * (the sum of squares in each window)
  MICRO_KERNEL const float* Norms(const float* x) const {
    simd::Transform(lrn_.depth, terms(), [](Floats value) { return value * value; }, x);
    const auto norm = [bias = lrn_.bias, alpha = lrn_.alpha](Floats sum) {
      return bias + alpha * sum;
    };
    simd::Transform(lrn_.depth, sums_, norm, SumWindows());
    return sums_;
  }

  // out = x * norms^-beta
  MICRO_KERNEL void Attenuate(const float* x, const float* norms, float* out) const {
    const auto scale = [beta = lrn_.beta](Floats value, Floats norm) {
      // The usual exponents.
      if (beta == 0.5f) return value / simd::Sqrt(norm);
      if (beta == 0.75f) return value / (simd::Sqrt(norm) * simd::Sqrt(simd::Sqrt(norm)));
      return value * simd::Pow(norm, -beta);
    };
    simd::Transform(lrn_.depth, out, scale, x, norms);
  }

 private:
  const LocalResponse& lrn_;
  float* sums_;
  float* padded_;
};

Status ForEachPixel(const LocalResponse& lrn,
                    FunctionRef<void(const Channels&, size_t offset)> body) {
  ThreadScratch<float> scratch;
  RETURN_IF_ERROR(scratch.Allocate(Channels::ScratchCount(lrn)));
  ParallelFor(lrn.pixels, 100 + Cost{6} * lrn.depth, [&](size_t begin, size_t end, size_t thread) {
    const Channels channels(lrn, scratch.For(thread));
    for (size_t pixel = begin; pixel < end; ++pixel) body(channels, pixel * lrn.depth);
  });
  return Status::kOk;
}

}  // namespace

Status Normalize(const LocalResponse& lrn, const float* x, float* out) {
  return ForEachPixel(lrn, [&](const Channels& channels, size_t at) {
    channels.Attenuate(x + at, channels.Norms(x + at), out + at);
  });
}

// dx = dy * norm^-beta - 2 * alpha * beta * x * (the sum of dy * y / norm in each window)
Status Backpropagate(const LocalResponse& lrn, const float* x, const float* y, const float* dy,
                     float* dx) {
  const float factor = -2 * lrn.alpha * lrn.beta;
  const auto share = [](Floats gradient, Floats result, Floats norm) {
    return gradient * result / norm;
  };
  const auto add_shares = [=](Floats direct, Floats value, Floats shares) {
    return direct + factor * value * shares;
  };
  return ForEachPixel(lrn, [&](const Channels& channels, size_t at) {
    const float* norms = channels.Norms(x + at);
    channels.Attenuate(dy + at, norms, dx + at);
    simd::Transform(lrn.depth, channels.terms(), share, dy + at, y + at, norms);
    simd::Transform(lrn.depth, dx + at, add_shares, dx + at, x + at, channels.SumWindows());
  });
}

}  // namespace kernels::ops
