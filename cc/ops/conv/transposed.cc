// The transposed convolution. Each line of `dx` collects its own sums, so that no two threads write
// to one place. A line of `dy` sends it a product for each tap, whose rows land a stride apart.
//
// Up to a stride of adjacent taps land side by side without overlap, so they make one bundle with
// one wider product. That fills the vectors even where `dx` has a single channel.
#include <algorithm>
#include <array>

#include "cc/ops/conv/algorithms.h"
#include "cc/ops/gemm/microkernels.h"
#include "cc/ops/packed_weights.h"
#include "cc/runtime/parallel.h"
#include "cc/simd/loops.h"

namespace kernels::ops::conv {
namespace {

// Calls `visit(tap, output)` for each window that reads `input`.
void ForEachReader(const WindowAxis& axis, int32_t input,
                   FunctionRef<void(int32_t, int32_t)> visit) {
  for (int32_t tap = 0; tap < axis.filter; ++tap) {
    const int32_t position = input - axis.Input(0, tap);
    if (position < 0) return;
    const int32_t output = position / axis.stride;
    if (output < axis.out && position % axis.stride == 0) visit(tap, output);
  }
}

int32_t TapsPerBundle(const Convolution& conv) {
  const WindowAxis& columns = conv.window.columns;
  return columns.dilation == 1 && conv.groups == 1 ? std::min(columns.stride, columns.filter) : 1;
}

class TransposedConvolution final : public Operator {
 public:
  Status Prepare(const Convolution& conv, Weights filter, const Fusion& fusion) {
    COUNT_PATH("conv/transposed");
    const WindowAxis& columns = conv.window.columns;
    conv_ = conv;
    bundle_taps_ = TapsPerBundle(conv);
    bundles_ = DivideRoundingUp(columns.filter, bundle_taps_);
    matrix_size_ = std::max(LayoutAt(0).size(), LayoutAt((bundles_ - 1) * bundle_taps_).size());
    lines_ = conv.in_pixels() / columns.in;
    const int64_t products =
        SaturatingProduct(conv.out_pixels(), conv.out_channels, conv.patch_size());
    line_cost_ = gemm::CostOfMultiplyAdds(products) / lines_ + columns.in * conv.in_channels;
    sums_ = scratch().AddPerThread<float>(ThreadsFor(lines_, line_cost_),
                                          int64_t{columns.in} + 2 * margin(), conv.in_channels);
    epilogue_.Prepare(fusion, conv.in_channels, 1, /*takes_addend=*/true, scratch());
    return filter_.Prepare(
        filter,
        KeyOf("transposed", conv.in_channels, conv.out_channels, conv.groups, columns.filter,
              bundle_taps_),
        SaturatingProduct(matrices(), matrix_size_),
        [&](const float* from, float* to) { PackFilter(from, to); }, scratch());
  }

  bool ReadsWeights() const override { return filter_.vary(); }

  void Run(const Arguments& arguments) const override {
    const float* filter =
        filter_.Get(arguments, [&](const float* from, float* to) { PackFilter(from, to); });
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const size_t width = conv_.window.columns.in;
    const size_t channels = conv_.in_channels;
    const gemm::Destination dx = gemm::DestinationOf(arguments, channels, epilogue);
    ParallelFor(lines_, line_cost_, [&](size_t begin, size_t end, size_t thread) {
      float* sums = sums_.In(arguments.scratch, thread);
      for (size_t line = begin; line < end; ++line) {
        simd::Fill(sums, (width + 2 * margin()) * channels, 0);
        CollectLine(arguments.input(), filter, line, sums);
        gemm::StoreSums(sums + margin() * channels, width, channels, dx.At(line * width, 0));
        epilogue.FinishBlock(line * width, width, 0, channels);
      }
    });
    epilogue.Finish();
  }

 private:
  // A line of sums has this many pixels more at each end, for the bundles that hang over.
  int32_t margin() const { return bundle_taps_ - 1; }

  // The packed filter has a matrix for each of its lines, each bundle and each group.
  size_t matrices() const {
    return conv_.taps() / conv_.window.columns.filter * bundles_ * conv_.groups;
  }

  gemm::PackedLayout LayoutAt(int32_t tap) const {
    const size_t depth = conv_.group_outputs();
    const size_t columns =
        std::min(bundle_taps_, conv_.window.columns.filter - tap) * conv_.group_inputs();
    return {depth, columns, gemm::PanelColumnsFor(columns, depth)};
  }

  void PackFilter(const float* filter, float* packed) const {
    ParallelFor(matrices(), matrix_size_, [&](size_t begin, size_t end, size_t) {
      for (size_t matrix = begin; matrix < end; ++matrix) {
        const size_t bundle = matrix / conv_.groups;
        const size_t tap = bundle % bundles_ * bundle_taps_;
        const size_t taps_before = bundle / bundles_ * conv_.window.columns.filter + tap;
        const size_t offset = taps_before * conv_.group_inputs() * conv_.out_channels +
                              matrix % conv_.groups * conv_.group_outputs();
        gemm::Pack(filter, {1, conv_.out_channels, offset}, 0, LayoutAt(tap),
                   packed + matrix * matrix_size_);
      }
    });
  }

  void CollectLine(const float* dy, const float* filter, size_t line, float* sums) const {
    const auto& [planes, rows, columns] = conv_.window;
    const size_t image = line / rows.in / planes.in;
    ForEachReader(planes, line / rows.in % planes.in, [&](size_t plane_tap, size_t out_plane) {
      ForEachReader(rows, line % rows.in, [&](size_t row_tap, size_t out_row) {
        const size_t out_line = (image * planes.out + out_plane) * rows.out + out_row;
        const size_t filter_line = plane_tap * rows.filter + row_tap;
        AddLine(dy + out_line * columns.out * conv_.out_channels,
                filter + filter_line * bundles_ * conv_.groups * matrix_size_, sums);
      });
    });
  }

  // Adds to `sums` what a line of `dy` sends it through a line of the filter.
  void AddLine(const float* dy, const float* filter, float* sums) const {
    WindowAxis columns = conv_.window.columns;
    columns.in += margin();
    columns.pad -= margin();
    std::array<const float*, 16 * gemm::kTileRows> pointers;
    for (int32_t tap = 0; tap < columns.filter; tap += bundle_taps_) {
      const gemm::PackedLayout layout = LayoutAt(tap);
      for (size_t group = 0; group < conv_.groups; ++group, filter += matrix_size_) {
        for (Range outputs = columns.Outputs(tap); !outputs.empty();) {
          const size_t count = std::min<size_t>(outputs.size(), pointers.size());
          const float* from = dy + outputs.begin * conv_.out_channels + group * layout.depth;
          float* to =
              sums + columns.Input(outputs.begin, tap) * conv_.in_channels + group * layout.columns;
          gemm::MultiplyBlock(
              gemm::PointAtRows(from, conv_.out_channels, count, layout.depth, pointers.data()),
              {filter, layout},
              {.data = to, .row_stride = columns.stride * conv_.in_channels, .accumulates = true});
          outputs.begin += count;
        }
      }
    }
  }

  Convolution conv_;
  int32_t bundle_taps_;
  int32_t bundles_;
  size_t matrix_size_;
  size_t lines_;
  Cost line_cost_;
  PackedWeights filter_;
  ScratchArray<float> sums_;
  Epilogue epilogue_;
};

}  // namespace

Cycles CostOfTransposed(const Convolution& conv) {
  const WindowAxis& columns = conv.window.columns;
  const size_t filter_lines = conv.taps() / columns.filter;
  const float bundles = filter_lines * DivideRoundingUp(columns.filter, TapsPerBundle(conv));
  const float products = 0.17F * conv.out_channels * (conv.patch_size() + 4 * bundles);
  // Each product starts a tile, loads the sums so far, and stores them.
  const float panels =
      DivideRoundingUp(TapsPerBundle(conv) * conv.group_inputs(), gemm::kPanelWidth);
  return conv.out_pixels() *
             (products + conv.groups * bundles * (310.0F / columns.out + 12 + 3 * panels)) +
         conv.in_pixels() * (240.0F / columns.in + conv.in_channels);
}

OperatorPtr PrepareTransposed(const Convolution& conv, Weights filter, const Fusion& fusion) {
  return Prepare<TransposedConvolution>(conv, filter, fusion);
}

}  // namespace kernels::ops::conv
