// Convolution through XNNPACK. One of its operators serves one thread at a time, so the output
// channels are cut into slabs with an operator for each.
#include <algorithm>
#include <memory>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/packed_weights.h"
#include "cc/runtime/parallel.h"
#include "cc/xnn/convolution.h"

namespace kernels::ops::conv {
namespace {

constexpr size_t kSlabChannels = 32;

// The cache's entry is the first of a list.
struct Slab : HeapObject {
  xnn::Convolution convolution;
  std::unique_ptr<Slab> next;
};

int64_t FilterBytes(const Forward& conv) {
  return SaturatingProduct(conv.patch_size(), conv.out_channels, sizeof(float));
}

CacheKey CacheKeyOf(const Forward& conv) {
  const auto& [planes, rows, columns] = conv.window;
  return KeyOf("xnnpack", conv.reversed, conv.in_channels, rows.filter, rows.stride, rows.pad,
               xnn::PadAfter(rows), columns.filter, columns.stride, columns.pad,
               xnn::PadAfter(columns));
}

class XnnpackConvolution final : public Operator {
 public:
  Status Prepare(const Forward& conv, Weights filter, const Fusion& fusion) {
    COUNT_PATH("conv/xnnpack");
    conv_ = conv;
    slab_count_ = DivideRoundingUp(conv.out_channels, kSlabChannels);
    slab_cost_ = gemm::CostOfMultiplyAdds(
        SaturatingProduct(conv.out_pixels(), conv.patch_size(), kSlabChannels));
    RETURN_IF_ERROR(slabs_.Acquire(filter.owner, CacheKeyOf(conv), [&](CacheValue& value) {
      return MakeSlabs(static_cast<const float*>(filter.data), value);
    }));
    workspace_ = scratch().AddPerThread<std::byte>(ThreadsFor(slab_count_, slab_cost_),
                                                   xnn::WorkspaceBytes(conv.window));
    epilogue_.Prepare(fusion, conv.out_channels, 1, /*takes_addend=*/true, scratch());
    return Status::kOk;
  }

  bool ReadsWeights() const override { return false; }

  void Run(const Arguments& arguments) const override {
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const gemm::Destination whole = gemm::DestinationOf(arguments, conv_.out_channels, epilogue);
    ParallelFor(slab_count_, slab_cost_, [&](size_t begin, size_t end, size_t thread) {
      Slab* slab = slabs_.get<Slab>();
      for (size_t i = 0; i < end; ++i, slab = slab->next.get()) {
        if (i < begin) continue;
        const gemm::Interval channels = ChannelsOf(i);
        const gemm::Destination out = whole.At(0, channels.first);
        // XNNPACK would pack a bias with the filter, which could then not meet another.
        slab->convolution.Run(conv_.batch, conv_.window, arguments.input(), out.data,
                              workspace_.In(arguments.scratch, thread));
        gemm::StoreSums(out.data, conv_.out_pixels(), channels.count, out);
        epilogue.FinishBlock(0, conv_.out_pixels(), channels.first, channels.count);
      }
    });
    epilogue.Finish();
  }

 private:
  gemm::Interval ChannelsOf(size_t slab) const {
    return gemm::PieceAt(slab * kSlabChannels, kSlabChannels, conv_.out_channels);
  }

  Status MakeSlabs(const float* filter, CacheValue& value) const {
    Buffer<float> by_channel;
    RETURN_IF_ERROR(by_channel.Allocate(conv_.patch_size(), kSlabChannels));
    std::unique_ptr<Slab> first;
    for (size_t i = slab_count_; i-- > 0;) {
      const gemm::Interval channels = ChannelsOf(i);
      gemm::Pack(filter, conv_.FilterMatrix().FromColumn(channels.first), 0,
                 {conv_.patch_size(), channels.count, /*panel_columns=*/0}, by_channel.data());
      Slab* slab = new Slab;
      if (slab == nullptr) return Status::kOutOfMemory;
      slab->next = std::exchange(first, std::unique_ptr<Slab>(slab));
      RETURN_IF_ERROR(slab->convolution.Create(conv_.window, conv_.in_channels, channels.count,
                                               conv_.out_channels, by_channel.data()));
    }
    value = {first.release(), static_cast<size_t>(FilterBytes(conv_)),
             [](void* slab) { delete static_cast<Slab*>(slab); }};
    return Status::kOk;
  }

  Forward conv_;
  size_t slab_count_;
  Cost slab_cost_;
  CachedPacking slabs_;
  ScratchArray<std::byte> workspace_;
  Epilogue epilogue_;
};

}  // namespace

// Im2col copies the windows that cross the left or right edge, where XNNPACK points at each tap. So
// XNNPACK is the faster once windows are deep and a quarter of them cross an edge.
bool XnnpackPays(const Forward& conv, Weights filter) {
  constexpr size_t kDeepPatch = 512;
  constexpr size_t kManyInputs = 16;
  const auto& [planes, rows, columns] = conv.window;
  const int64_t on_edges = columns.out - columns.Interior().size();
  return filter.data != nullptr && conv.groups == 1 && conv.window.is_planar() &&
         conv.patch_size() >= kDeepPatch && 4 * on_edges >= columns.out &&
         conv.in_channels >= kManyInputs &&
         Range{2 * kSlabChannels, 64 * kSlabChannels + 1}.contains(conv.out_channels) &&
         xnn::Expresses(rows) && xnn::Expresses(columns) &&
         (CachedPacking().Find(filter.owner, CacheKeyOf(conv)) ||
          CacheHasRoomFor(FilterBytes(conv)));
}

OperatorPtr PrepareXnnpack(const Forward& conv, Weights filter, const Fusion& fusion) {
  return Prepare<XnnpackConvolution>(conv, filter, fusion);
}

}  // namespace kernels::ops::conv
