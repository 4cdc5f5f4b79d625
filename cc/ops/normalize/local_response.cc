#include "cc/ops/normalize/local_response.h"

#include <algorithm>

#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"
#include "cc/simd/power.h"

namespace kernels::ops {
namespace {

using Floats = simd::Vec<float>;

constexpr auto kAdd = [](Floats a, Floats b) { return a + b; };

// A few adjacent pixels. They are taken together, so that few channels fill vectors too.
class PixelBlock {
 public:
  static size_t MostPixels(const LocalResponse& lrn) {
    constexpr size_t kValuesInCache = 1024;
    return std::max<size_t>(kValuesInCache / (lrn.depth + lrn.radius), 1);
  }
  // The length of each of three scratch arrays.
  static int64_t ArrayLength(const LocalResponse& lrn) {
    return int64_t{MostPixels(lrn)} * (lrn.depth + lrn.radius) + lrn.radius;
  }

  PixelBlock(const LocalResponse& lrn, size_t pixels, float* scratch)
      : lrn_(lrn),
        pixels_(pixels),
        values_(scratch),
        spaced_(values_ + ArrayLength(lrn)),
        sums_(spaced_ + ArrayLength(lrn)) {}

  const LocalResponse& settings() const { return lrn_; }
  size_t count() const { return pixels_ * lrn_.depth; }
  float* values() const { return values_; }

  // Replaces each of values() with the sum of its window. Windows are built from pieces whose
  // widths are powers of two: a running sum would be as fast, but would cancel, and carry a NaN on.
  MICRO_KERNEL void SumWindows() const {
    const size_t depth = lrn_.depth;
    const size_t rest = 2 * lrn_.radius;
    if (rest == 0) return;
    // Zeros between the pixels keep each window to its own.
    const size_t pitch = depth + lrn_.radius;
    const size_t length = pixels_ * pitch - lrn_.radius;
    simd::Fill(spaced_, length + rest, 0.0f);
    for (size_t i = 0; i < pixels_; ++i) {
      simd::Copy(values_ + i * depth, depth, spaced_ + lrn_.radius + i * pitch);
    }
    simd::Copy(spaced_, length, sums_);
    size_t covered = 1;
    for (size_t piece = 2; piece <= rest; piece *= 2) {
      simd::Transform(length + rest + 1 - piece, spaced_, kAdd, spaced_, spaced_ + piece / 2);
      if ((rest & piece) == 0) continue;
      simd::Transform(length, sums_, kAdd, sums_, spaced_ + covered);
      covered += piece;
    }
    for (size_t i = 0; i < pixels_; ++i) simd::Copy(sums_ + i * pitch, depth, values_ + i * depth);
  }

  // values() = bias + alpha * (the sum of squares in each window)
  MICRO_KERNEL void FindNorms(const float* x) const {
    simd::Transform(count(), values_, [](Floats value) { return value * value; }, x);
    SumWindows();
    const auto norm = [bias = lrn_.bias, alpha = lrn_.alpha](Floats sum) {
      return bias + alpha * sum;
    };
    simd::Transform(count(), values_, norm, values_);
  }

  // out = x * values()^-beta
  MICRO_KERNEL void Attenuate(const float* x, float* out) const {
    const auto scale = [beta = lrn_.beta](Floats value, Floats norm) {
      // The usual exponents.
      if (beta == 0.5f) return value / simd::Sqrt(norm);
      if (beta == 0.75f) return value / (simd::Sqrt(norm) * simd::Sqrt(simd::Sqrt(norm)));
      return value * simd::Pow(norm, -beta);
    };
    simd::Transform(count(), out, scale, x, values_);
  }

 private:
  const LocalResponse& lrn_;
  size_t pixels_;
  float* values_;
  float* spaced_;
  float* sums_;
};

void Normalize(const PixelBlock& block, const Arguments& arguments, size_t at) {
  block.FindNorms(arguments.input() + at);
  block.Attenuate(arguments.input() + at, arguments.output() + at);
}

// dx = dy * norm^-beta - 2 * alpha * beta * x * (the sum of dy * y / norm in each window)
void Backpropagate(const PixelBlock& block, const Arguments& arguments, size_t at) {
  const float* x = arguments.input(0) + at;
  const float* y = arguments.input(1) + at;
  const float* dy = arguments.input(2) + at;
  float* dx = arguments.output() + at;
  const auto share = [](Floats gradient, Floats result, Floats norm) {
    return gradient * result / norm;
  };
  const float factor = -2 * block.settings().alpha * block.settings().beta;
  const auto add_shares = [=](Floats direct, Floats value, Floats shares) {
    return direct + factor * value * shares;
  };
  block.FindNorms(x);
  block.Attenuate(dy, dx);
  simd::Transform(block.count(), block.values(), share, dy, y, block.values());
  block.SumWindows();
  simd::Transform(block.count(), dx, add_shares, dx, x, block.values());
}

OperatorPtr PrepareBlocks(const LocalResponse& lrn,
                          void (*run)(const PixelBlock&, const Arguments&, size_t offset)) {
  DCHECK(lrn.pixels > 0 && lrn.radius < lrn.depth);
  const Cost cost = 10 + Cost{6} * lrn.depth;
  ScratchLayout layout;
  const auto arrays =
      layout.AddPerThread<float>(ThreadsFor(lrn.pixels, cost), 3, PixelBlock::ArrayLength(lrn));
  return MakeOperator(layout, [=](const Arguments& arguments) {
    ParallelFor(lrn.pixels, cost, [&](size_t begin, size_t end, size_t thread) {
      for (size_t most = PixelBlock::MostPixels(lrn); begin < end; begin += most) {
        const PixelBlock block(lrn, std::min(most, end - begin),
                               arrays.In(arguments.scratch, thread));
        run(block, arguments, begin * lrn.depth);
      }
    });
  });
}

}  // namespace

OperatorPtr PrepareLocalResponse(const LocalResponse& lrn) { return PrepareBlocks(lrn, Normalize); }

OperatorPtr PrepareLocalResponseGradient(const LocalResponse& lrn) {
  return PrepareBlocks(lrn, Backpropagate);
}

}  // namespace kernels::ops
