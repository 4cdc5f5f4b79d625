#include "cc/ops/depthwise/depthwise.h"

#include "cc/ops/depthwise/planes.h"
#include "cc/ops/depthwise/sliding.h"
#include "cc/ops/window/reduce_taps.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

struct WeightedSum {
  using State = simd::Vec<float>;

  // A multiply-add takes four cycles and two start in each, so eight keep the units busy.
  static constexpr int32_t kTile = 8;

  ALWAYS_INLINE State Start(size_t in_group, size_t lanes) const {
    return simd::LoadFirst(bias + in_group, lanes);
  }
  ALWAYS_INLINE static void Add(State& sum, State input, State weights, const Tap<float>&, size_t) {
    sum = simd::MulAdd(input, weights, sum);
  }
  ALWAYS_INLINE State Finish(State sum) const { return simd::Clamp(sum, low, high); }

  const float* bias;
  float low;
  float high;
};

// Serves any geometry, layout and multiplier.
Status ConvolveStaged(const Planes& planes, const float* x, const float* filter,
                      const Epilogue& epilogue, float* out) {
  const Window2D& window = planes.window;
  StagedRows<float> staged(window.AsWindow(), planes.channels, planes.multiplier, 0);
  Buffer<float> weights;
  Buffer<float> bias;
  RETURN_IF_ERROR(planes.RepeatForGroups(filter, planes.taps, weights));
  RETURN_IF_ERROR(planes.RepeatForGroups(epilogue.bias(), 1, bias));

  const PixelGroup& group = staged.group();
  const Cost row_cost = SaturatingProduct(planes.out_row_length(), planes.taps + 4) / simd::kLanes;
  ScratchLayout layout;
  staged.LayOutScratch(layout, ThreadsFor(planes.count * window.out_h, row_cost));
  Buffer<std::byte> scratch;
  RETURN_IF_ERROR(scratch.Allocate(layout.bytes()));
  ParallelFor(planes.count * window.out_h, row_cost, [&](size_t begin, size_t end, size_t thread) {
    const auto slots = staged.EmptySlots(scratch.data(), thread);
    for (size_t row = begin; row < end; ++row) {
      const size_t plane = row / window.out_h;
      const size_t own_filter = plane % planes.filters;
      const auto taps = staged.TapsOf(x + planes.InputOffset(plane), row % window.out_h,
                                      &weights[own_filter * planes.taps * group.length()], slots);
      const WeightedSum reducer{&bias[own_filter * group.length()], epilogue.low(),
                                epilogue.high()};
      float* out_row = out + row * planes.out_row_length();
      ReduceTaps(reducer, taps, group, window.out_w, out_row);
      epilogue.Activate(out_row, window.out_w, group.channels, own_filter, group.channels);
    }
  });
  return Status::kOk;
}

}  // namespace

Status DepthwiseConvolve(const Depthwise& depthwise, const float* x, const Tensor& filter,
                         const Fusion& fusion, float* out) {
  if (depthwise.output_empty()) return Status::kOk;
  Epilogue epilogue;
  RETURN_IF_ERROR(epilogue.Prepare(fusion, depthwise.out_channels()));
  RETURN_IF_ERROR(CanSlide(depthwise)
                      ? ConvolveSliding(depthwise, x, filter, epilogue, out)
                      : ConvolveStaged(Planes(depthwise), x, static_cast<const float*>(filter.data),
                                       epilogue, out));
  epilogue.Finish(out);
  return Status::kOk;
}

}  // namespace kernels::ops
