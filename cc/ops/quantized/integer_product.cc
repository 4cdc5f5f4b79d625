#include "cc/ops/quantized/integer_product.h"

#include "cc/ops/gemm/blocking.h"
#include "cc/ops/quantized/byte_panels.h"
#include "cc/ops/quantized/byte_rows.h"
#include "cc/ops/quantized/byte_tiles.h"
#include "cc/ops/quantized/scaling.h"

namespace kernels::ops {
namespace quantized {
namespace {

using gemm::Interval;

MICRO_KERNEL bool AreAll(const uint8_t* bytes, size_t count, uint8_t value) {
  uint8_t differences = 0;
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t i = 0; i < count; ++i) differences |= bytes[i] ^ value;
  return differences == 0;
}

class IntegerGemm final : public Operator {
 public:
  Status Prepare(const IntegerProduct& product, const Weights& weights, Fusion fusion) {
    const Convolution& conv = product.conv;
    product_ = product;
    tiles_ = ChooseTiles();
    const size_t matrices = product.has_batched_weights ? conv.batch : conv.groups;
    layout_ = {matrices, conv.patch_size(), conv.group_outputs(),
               product.by_columns ? 0 : conv.out_channels, product.dtype};
    const size_t rows = conv.out_pixels() / (product.has_batched_weights ? matrices : 1);
    const size_t words = 1 + layout_.steps();
    const gemm::Sizes sizes{matrices, rows, tiles_.takes_shorts ? 3 * words : words,
                            layout_.columns};
    // A single row reads each weight once, so no block need stay in cache.
    blocking_ = rows == 1 ? gemm::Blocking::Cut(sizes, 1, 1, 4 * kPanelWidth, layout_.columns)
                          : gemm::Blocking::ForTiles(sizes, tiles_.rows, words);
    rows_.Prepare(conv, tiles_, blocking_.block_rows, blocking_.threads(), scratch());
    zero_points_ = scratch().Add<int32_t>(conv.out_channels + kPanelWidth);
    scaling_.Prepare(fusion, conv.out_channels, scratch());
    epilogue_.Prepare(fusion, conv.out_channels, 1, /*takes_addend=*/true, scratch());
    return panels_.Prepare(layout_, weights, scratch());
  }

  bool ReadsWeights() const override { return panels_.vary(); }

  void Run(const Arguments& arguments) const override {
    const auto* x_zero_point = arguments.input<uint8_t>(arguments.inputs.size() - 2);
    const int32_t* zero_points = ZeroPointsOfPanels(arguments);
    const int8_t* panels = panels_.Get(arguments);
    const float* factors = scaling_.Factors(arguments);
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const gemm::Destination out =
        gemm::DestinationOf(arguments, product_.conv.out_channels, epilogue);
    blocking_.ForEach([&](size_t thread, size_t matrix, Interval rows, Interval columns) {
      const size_t group = product_.has_batched_weights ? 0 : matrix;
      const size_t channel = group * layout_.columns + columns.first;
      const Right right{panels + layout_.OffsetOf(matrix, columns.first), layout_.steps(),
                        columns.count, zero_points != nullptr ? zero_points + channel : nullptr,
                        factors != nullptr ? factors + channel : nullptr};
      if (product_.has_batched_weights) rows.first += matrix * blocking_.rows;
      for (size_t row = rows.first; row < rows.end(); row += blocking_.block_rows) {
        const Interval pixels = gemm::PieceAt(row, blocking_.block_rows, rows.end());
        const uint8_t zero_point = x_zero_point != nullptr ? *x_zero_point : 0;
        tiles_.multiply(
            rows_.Get(arguments, thread, {group, pixels, zero_point, zero_points != nullptr}),
            right, out.At(row, channel));
        epilogue.FinishBlock(row, pixels.count, channel, columns.count);
      }
      return false;
    });
    epilogue.Finish();
  }

 private:
  // Those of the weights as they are packed, which is signed. Null if all are 0.
  const int32_t* ZeroPointsOfPanels(const Arguments& arguments) const {
    static constexpr uint8_t kNone = 0;
    const uint8_t flip = layout_.dtype == DType::kUint8 ? kSignBit : 0;
    const size_t count = std::max<size_t>(product_.zero_points, 1);
    const uint8_t* given =
        product_.zero_points > 0 ? arguments.input<uint8_t>(arguments.inputs.size() - 1) : &kNone;
    if (AreAll(given, count, flip)) return nullptr;
    COUNT_PATH("integer/zero points");
    int32_t* zero_points = zero_points_.In(arguments.scratch);
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < product_.conv.out_channels; ++i) {
      zero_points[i] = (given[count > 1 ? i : 0] ^ flip ^ kSignBit) - kSignBit;
    }
    return zero_points;
  }

  IntegerProduct product_;
  Tiles tiles_;
  PanelLayout layout_;
  gemm::Blocking blocking_;
  ByteRows rows_;
  BytePanels panels_;
  ScratchArray<int32_t> zero_points_;
  Scaling scaling_;
  Epilogue epilogue_;
};

}  // namespace
}  // namespace quantized

OperatorPtr PrepareIntegerProduct(const IntegerProduct& product, Weights weights,
                                  const Fusion& fusion) {
  if (product.conv.output_empty()) return MakeOperator([](const Arguments&) {});
  return Prepare<quantized::IntegerGemm>(product, weights, fusion);
}

}  // namespace kernels::ops
