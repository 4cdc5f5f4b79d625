// Convolution through XNNPACK, on the calling thread.
#include <algorithm>
#include <memory>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/gemm/destination.h"
#include "cc/ops/packed_weights.h"
#include "cc/xnn/convolution.h"

namespace kernels::ops::conv {
namespace {

size_t FilterBytes(const Forward& conv) {
  return conv.patch_size() * conv.out_channels * sizeof(float);
}

CacheKey CacheKeyOf(const Forward& conv) {
  const auto& [planes, rows, columns] = conv.window;
  return KeyOf("xnnpack", conv.reversed, conv.in_channels, rows.filter, rows.stride, rows.pad,
               xnn::PadAfter(rows), columns.filter, columns.stride, columns.pad,
               xnn::PadAfter(columns));
}

Status Create(const Forward& conv, const float* filter, CacheValue& value) {
  Buffer<float> by_channel;
  RETURN_IF_ERROR(by_channel.Allocate(conv.patch_size(), conv.out_channels));
  gemm::Pack(filter, conv.FilterMatrix(), 0,
             {conv.patch_size(), conv.out_channels, /*panel_columns=*/0}, by_channel.data());
  std::unique_ptr<xnn::Convolution> made(new xnn::Convolution);
  if (made == nullptr) return Status::kOutOfMemory;
  RETURN_IF_ERROR(
      made->Create(conv.window, conv.in_channels, conv.out_channels, by_channel.data()));
  value = {made.release(), FilterBytes(conv),
           [](void* convolution) { delete static_cast<xnn::Convolution*>(convolution); }};
  return Status::kOk;
}

class XnnpackConvolution final : public Operator {
 public:
  Status Prepare(const Forward& conv, Weights filter, const Fusion& fusion) {
    COUNT_PATH("conv/xnnpack");
    conv_ = conv;
    workspace_ = scratch().Add<std::byte>(xnn::WorkspaceBytes(conv.window));
    epilogue_.Prepare(fusion, conv.out_channels, 1, /*takes_addend=*/true, scratch());
    return convolution_.Acquire(filter, CacheKeyOf(conv),
                                [&](const void* values, CacheValue& value) {
                                  return Create(conv, static_cast<const float*>(values), value);
                                });
  }

  bool ReadsWeights() const override { return false; }

  void Run(const Arguments& arguments) const override {
    convolution_.get<xnn::Convolution>()->Run(conv_.batch, conv_.window, arguments.input(),
                                              arguments.output(), workspace_.In(arguments.scratch));
    // XNNPACK would pack a bias with the filter, which could then not meet another.
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    gemm::StoreSums(arguments.output(), conv_.out_pixels(), conv_.out_channels,
                    gemm::DestinationOf(arguments, conv_.out_channels, epilogue));
    epilogue.FinishBlock(0, conv_.out_pixels(), 0, conv_.out_channels);
    epilogue.Finish();
  }

 private:
  Forward conv_;
  CachedPacking convolution_;
  ScratchArray<std::byte> workspace_;
  Epilogue epilogue_;
};

}  // namespace

// Im2col copies the windows that cross the left or right edge, where XNNPACK points at each tap.
// That makes up for its smaller tile where most windows cross, and each copy meets only a panel or
// two. A larger convolution does better on threads.
Cycles CostOfXnnpack(const Forward& conv) {
  constexpr size_t kDeepPatch = 512;
  constexpr size_t kManyInputs = 16;
  constexpr int64_t kMostProducts = 1 << 20;
  constexpr double kShareOfIndirect = 0.95;
  const auto& [planes, rows, columns] = conv.window;
  const bool suits =
      conv.groups == 1 && conv.window.is_planar() &&
      (conv.out_channels == gemm::kPanelWidth || conv.out_channels == 2 * gemm::kPanelWidth) &&
      conv.patch_size() >= kDeepPatch && conv.in_channels >= kManyInputs &&
      columns.Interior().size() <= columns.out / 2 &&
      SaturatingProduct(conv.out_pixels(), conv.patch_size(), conv.out_channels) <= kMostProducts &&
      xnn::Expresses(rows) && xnn::Expresses(columns);
  return suits ? kShareOfIndirect * CostOfIndirect(conv) : kUnfit;
}

OperatorPtr PrepareXnnpack(const Forward& conv, Weights filter, const Fusion& fusion) {
  const bool is_kept =
      filter.are_constant() && !filter.handed_over &&
      (CachedPacking().Find(filter, CacheKeyOf(conv)) || CacheHasRoomFor(FilterBytes(conv)));
  return is_kept ? Prepare<XnnpackConvolution>(conv, filter, fusion)
                 : PrepareIndirect(conv, filter, fusion);
}

}  // namespace kernels::ops::conv
