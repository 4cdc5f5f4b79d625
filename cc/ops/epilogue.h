// What follows a convolution or a matrix product, applied while its results are still in cache.
//
// A micro-kernel stores clamp((sum + bias) + addend, low, high) at little cost, so those parts are
// taken off the front of the fusion. The elementwise engine computes the rest in place.
//
// The result has the bits that the plain product and then each op would give, but for the sign of a
// zero. So no path may depend on the fusion, and no sum may start from the bias.
#pragma once

#include <cstddef>
#include <limits>

#include "cc/ops/elementwise/evaluator.h"
#include "cc/ops/elementwise/expression.h"
#include "cc/ops/operator.h"
#include "cc/simd/vec.h"

namespace kernels::ops {

// A float32 expression whose first operand is the product, and whose other operands are the
// operator's inputs from the third on. The default has no instruction, and leaves the product
// alone.
using Fusion = Expression;

// The first `lanes` of a bias from `channel` on, or zeros where there is no bias.
ALWAYS_INLINE simd::Vec<float> LoadBias(const float* bias, size_t channel,
                                        size_t lanes = simd::kLanes) {
  return bias != nullptr ? simd::LoadFirst(bias + channel, lanes) : simd::Vec<float>{};
}

class Epilogue {
 public:
  // The epilogue of one run. Threads may share it.
  class Bound {
   public:
    // One value for each channel. Null where there is none.
    const float* bias() const { return bias_; }
    // Has the layout of the output. Null where there is none.
    const float* addend() const { return addend_; }
    float low() const { return epilogue_->low_; }
    float high() const { return epilogue_->high_; }

    // To be called once for each part of an output whose channels are last, when it is stored.
    void FinishBlock(size_t first_pixel, size_t pixels, size_t first_channel,
                     size_t channels) const {
      if (epilogue_->finishes_blocks_) EvaluateBlock(first_pixel, pixels, first_channel, channels);
    }

    // To be called once the whole output is stored, outside any parallel loop.
    void Finish() const;

    // Takes the place of both, for an operator that stores its output in no useful order.
    void FinishAtOnce() const;

   private:
    friend Epilogue;

    void EvaluateBlock(size_t first_pixel, size_t pixels, size_t first_channel,
                       size_t channels) const;

    const Epilogue* epilogue_;
    const float* bias_;
    const float* addend_;
    float* out_;
    Evaluator::Bindings bindings_;
  };

  Epilogue() = default;
  Epilogue(const Epilogue&) = delete;

  // The output has `channels` that are `channel_stride` apart: 1 where they are last, and the
  // pixels of a plane where they are first. Without `takes_addend`, addend() is always null.
  void Prepare(const Fusion& fusion, size_t channels, size_t channel_stride, bool takes_addend,
               ScratchLayout& scratch);

  Bound Bind(const Arguments& arguments) const;

 private:
  // No operand but the product has this index.
  static constexpr Expression::Value kNone = 0;
  static constexpr float kUnbounded = std::numeric_limits<float>::infinity();

  bool TakeAddition(const Expression::Instruction& instruction, size_t channel_stride,
                    bool takes_addend);
  bool TakeClamp(const Expression::Instruction& instruction);
  bool Narrow(float low, float high);

  size_t channels_ = 0;
  Expression::Value bias_ = kNone;
  Expression::Value addend_ = kNone;
  float low_ = -kUnbounded;
  float high_ = kUnbounded;
  bool finishes_blocks_ = false;
  Evaluator evaluator_;
  Expression rest_;
};

}  // namespace kernels::ops
