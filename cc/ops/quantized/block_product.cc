#include "cc/ops/quantized/block_product.h"

#include <algorithm>
#include <array>

#include "cc/ops/gemm/gemm.h"
#include "cc/ops/gemm/matmul.h"
#include "cc/ops/quantized/block_kernels.h"

namespace kernels::ops {
namespace quantized {
namespace {

using gemm::Interval;

Blocks BlocksOf(const BlockProduct& product, const Arguments& arguments) {
  const size_t count = arguments.inputs.size();
  return {product, arguments.input<uint32_t>(1), arguments.input(count - 2),
          arguments.input<uint8_t>(count - 1)};
}

class ByRows final : public Operator {
 public:
  Status Prepare(const BlockProduct& product, const Fusion& fusion) {
    COUNT_PATH("blocks/by rows");
    product_ = product;
    kernels_ = ChooseRowKernels(product);
    arranged_ = scratch().Add<float>(product.rows, ArrangedSize(product));
    epilogue_.Prepare(fusion, product.columns, 1, /*takes_addend=*/true, scratch());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    // The weights of so many columns stay in cache for the next row.
    constexpr size_t kAtOnce = 64;
    const Blocks blocks = BlocksOf(product_, arguments);
    const size_t size = ArrangedSize(blocks);
    float* arranged = arranged_.In(arguments.scratch);
    for (size_t row = 0; row < blocks.rows; ++row) {
      kernels_.arrange(blocks, arguments.input() + row * blocks.depth, arranged + row * size);
    }
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    const gemm::Destination whole = gemm::DestinationOf(arguments, blocks.columns, epilogue);
    const auto multiply = [&](size_t begin, size_t end, size_t /*thread*/) {
      // A single row reads each weight once, and best in long runs.
      const size_t step = blocks.rows == 1 ? end - begin : 1;
      for (size_t i = begin; i < end; i += step) {
        const Interval columns = gemm::PieceAt(i * kAtOnce, step * kAtOnce, blocks.columns);
        for (size_t row = 0; row < blocks.rows; ++row) {
          kernels_.multiply(blocks, arranged + row * size, columns, whole.At(row, 0).data);
        }
        const gemm::Destination out = whole.At(0, columns.first);
        gemm::StoreSums(out.data, blocks.rows, columns.count, out);
        epilogue.FinishBlock(0, blocks.rows, columns.first, columns.count);
      }
    };
    ParallelFor(DivideRoundingUp(blocks.columns, kAtOnce),
                SaturatingProduct(blocks.rows, size, kAtOnce / simd::kLanes), multiply);
    epilogue.Finish();
  }

 private:
  BlockProduct product_;
  RowKernels kernels_;
  ScratchArray<float> arranged_;
  Epilogue epilogue_;
};

class ByTiles final : public Operator {
 public:
  Status Prepare(const BlockProduct& product, const Fusion& fusion) {
    COUNT_PATH("blocks/by tiles");
    product_ = product;
    gemm_.Prepare({.rows = product.rows,
                   .length = product.depth,
                   .columns = product.columns,
                   .splits_rows = true,
                   .right = {.row_stride = 0, .column_stride = 1},
                   .format = &kBlockFormat},
                  {}, scratch());
    epilogue_.Prepare(fusion, product.columns, 1, /*takes_addend=*/true, scratch());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    const Blocks blocks = BlocksOf(product_, arguments);
    const std::array<const void*, 2> inputs = {arguments.input(), &blocks};
    const auto locate_rows = [&](size_t /*batch*/, const gemm::RowRequest& request) {
      gemm::PointAt(arguments.input() + request.rows.first * blocks.depth + request.steps.first,
                    blocks.depth, request.rows.count, request.pointers);
    };
    const Epilogue::Bound epilogue = epilogue_.Bind(arguments);
    gemm_.Run({inputs, arguments.outputs, arguments.scratch},
              {locate_rows, [](size_t batch) { return batch; }}, epilogue);
    epilogue.Finish();
  }

 private:
  BlockProduct product_;
  gemm::Gemm gemm_;
  Epilogue epilogue_;
};

}  // namespace
}  // namespace quantized

OperatorPtr PrepareBlockProduct(const BlockProduct& product, const Fusion& fusion) {
  // Turning weights into floats costs about as much as multiplying so many rows by them.
  constexpr size_t kFewRows = 6;
  const auto& [rows, depth, columns, block_size, bits, dtype] = product;
  if (rows == 0 || depth == 0 || columns == 0) {
    return PrepareMatMul({.rows = rows, .depth = 0, .columns = columns}, {}, fusion);
  }
  return rows <= kFewRows && quantized::SuitsRows(product)
             ? Prepare<quantized::ByRows>(product, fusion)
             : Prepare<quantized::ByTiles>(product, fusion);
}

}  // namespace kernels::ops
