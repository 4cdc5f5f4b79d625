#include "cc/ops/depthwise/depthwise.h"

#include <algorithm>
#include <array>

#include "cc/ops/depthwise/planes.h"
#include "cc/ops/depthwise/sliding.h"
#include "cc/ops/direct/direct.h"
#include "cc/ops/window/reduce_taps.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

struct WeightedSum {
  using State = simd::Vec<float>;

  // A multiply-add takes four cycles and two start in each, so eight keep the units busy.
  static constexpr int32_t kTile = 8;

  static State Start() { return 0; }
  ALWAYS_INLINE static void Add(State& sum, State input, State weights, const Tap<float>&, size_t) {
    sum = simd::MulAdd(input, weights, sum);
  }
  ALWAYS_INLINE State Finish(State sum, size_t in_group, size_t lanes) const {
    return simd::Clamp(sum + simd::LoadFirst(bias + in_group, lanes), low, high);
  }

  const float* bias;
  float low;
  float high;
};

// Serves any geometry, layout and multiplier.
class StagedDepthwise final : public Operator {
 public:
  explicit StagedDepthwise(const Depthwise& depthwise)
      : planes_(depthwise), staged_(planes_.window, planes_.channels, planes_.multiplier, 0) {}

  Status Prepare(const Depthwise& depthwise, Weights filter, const Fusion& fusion) {
    COUNT_PATH("depthwise/staged");
    row_cost_ = SaturatingProduct(planes_.out_row_length(), planes_.taps + 4) / simd::kLanes;
    staged_.LayOutScratch(scratch(), ThreadsFor(rows(), row_cost_));
    bias_ = scratch().Add<float>(planes_.filters, staged_.group().length());
    epilogue_.Prepare(fusion, depthwise.out_channels(),
                      planes_.filters > 1 ? depthwise.window.out_pixels() : 1,
                      /*takes_addend=*/false, scratch());
    return filter_.Prepare(planes_, filter, scratch());
  }

  bool ReadsWeights() const override { return filter_.varies(); }

  void Run(const Arguments& arguments) const override {
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const float* weights = filter_.Get(planes_, arguments);
    float* bias = bias_.In(arguments.scratch);
    const PixelGroup& group = staged_.group();
    if (epilogue.bias() != nullptr) {
      planes_.RepeatForGroups(epilogue.bias(), 1, bias);
    } else {
      simd::Fill(bias, planes_.filters * group.length(), 0);
    }

    const size_t height = planes_.window.rows.out;
    const size_t width = planes_.window.columns.out;
    ParallelFor(rows(), row_cost_, [&](size_t begin, size_t end, size_t thread) {
      const auto slots = staged_.EmptySlots(arguments.scratch, thread);
      for (size_t row = begin; row < end; ++row) {
        const size_t plane = row / height;
        const size_t filter = plane % planes_.filters;
        const auto taps =
            staged_.TapsOf(arguments.input() + planes_.InputOffset(plane), row % height,
                           weights + filter * planes_.taps * group.length(), slots);
        ReduceTaps(WeightedSum{bias + filter * group.length(), epilogue.low(), epilogue.high()},
                   taps, group, width, arguments.output() + row * planes_.out_row_length());
        // Planes of one pixel each make an image with its channels last.
        epilogue.FinishBlock(row / planes_.filters * width, width, filter, group.channels);
      }
    });
    epilogue.Finish();
  }

 private:
  size_t rows() const { return planes_.count * planes_.window.rows.out; }

  Planes planes_;
  StagedRows<float> staged_;
  Cost row_cost_;
  RepeatedFilter filter_;
  ScratchArray<float> bias_;
  Epilogue epilogue_;
};

Cycles CostOfStaged(const Depthwise& depthwise) {
  const Planes planes(depthwise);
  const WindowAxis& rows = planes.window.rows;
  const WindowAxis& columns = planes.window.columns;
  const float vectors = planes.out_channels() / static_cast<float>(simd::kLanes);
  const float new_rows =
      std::min<float>(rows.filter, rows.stride + static_cast<float>(rows.filter) / rows.out);
  const float copies = new_rows * std::min(columns.stride, columns.filter);
  const float per_copy = (columns.stride > 1 ? 7 : 0) + vectors * (planes.multiplier > 1 ? 3 : 1) +
                         100.0F / columns.out;
  const bool fills_tiles = columns.out / planes.group().pixels >= WeightedSum::kTile / 2;
  const float per_tap = vectors * (fills_tiles ? 1.4F : 3.8F) + 44.0F / columns.out;
  const Cycles per_pixel =
      copies * per_copy + planes.taps * per_tap + 6 * vectors + 130.0F / columns.out;
  return per_pixel * planes.count * planes.window.out_pixels();
}

OperatorPtr PrepareStaged(const Depthwise& depthwise, Weights filter, const Fusion& fusion) {
  std::unique_ptr<StagedDepthwise> staged(new StagedDepthwise(depthwise));
  if (staged == nullptr || staged->Prepare(depthwise, filter, fusion) != Status::kOk)
    return nullptr;
  return staged;
}

Convolution AsConvolution(const Depthwise& depthwise) {
  const size_t channels = depthwise.channels;
  return {.batch = static_cast<size_t>(depthwise.batch),
          .in_channels = channels,
          .out_channels = channels * depthwise.multiplier,
          .groups = channels,
          .window = depthwise.window};
}

Cycles CostOfWalk(const Depthwise& depthwise) {
  if (depthwise.layout != Layout::kNhwc || depthwise.window.in_pixels() == 0) return kUnfit;
  return CostOfDirect(AsConvolution(depthwise));
}

OperatorPtr PrepareWalk(const Depthwise& depthwise, Weights /*filter*/, const Fusion& fusion) {
  COUNT_PATH("depthwise/direct");
  return PrepareDirect(AsConvolution(depthwise), fusion);
}

constexpr auto kCandidates = std::to_array<Candidate<Depthwise, decltype(PrepareStaged)>>({
    {Path::kSlidingDepthwise, CostOfSliding, PrepareSliding},
    {Path::kDirectDepthwise, CostOfWalk, PrepareWalk},
    {Path::kStagedDepthwise, CostOfStaged, PrepareStaged},
});

Depthwise Simplified(Depthwise depthwise) {
  depthwise.window = WithThinColumnsMerged(depthwise.window, 1);
  return depthwise;
}

}  // namespace

OperatorPtr PrepareDepthwise(const Depthwise& given, Weights filter, const Fusion& fusion) {
  if (given.output_empty()) return MakeOperator([](const Arguments&) {});
  const Depthwise depthwise = Simplified(given);
  return Cheapest(kCandidates, depthwise)->prepare(depthwise, filter, fusion);
}

Cycles CostOfDepthwise(const Depthwise& depthwise) {
  return Cheapest(kCandidates, Simplified(depthwise)).cost;
}

}  // namespace kernels::ops
