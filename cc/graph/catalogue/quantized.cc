#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/ops/quantized/integer_product.h"

namespace kernels::graph::op {
namespace {

ops::OperatorPtr PrepareIntegerProduct(const Step& step, const Weights& weights) {
  const Operand& zero_points = step.inputs.back();
  return ops::PrepareIntegerProduct(
      {.conv = kIntegerProduct.Of(step),
       .has_batched_weights = step.input(Step::kWeights).shape[0] > 1,
       .by_columns = step.list[0] != 0,
       .dtype = step.input(Step::kWeights).dtype,
       .zero_points = zero_points.value != kAbsent ? zero_points.count() : 0},
      weights, ExpressionOf(step));
}

ops::OperatorPtr PrepareBlockProduct(const Step& step, const Weights& /*read_in_place*/) {
  return ops::PrepareBlockProduct(kBlockProduct.Of(step), ExpressionOf(step));
}

// Nothing can be folded into such weights.
Channels ColumnsOf(const Step& step) {
  return {.count = static_cast<size_t>(step.output().shape.back()), .stride = 1};
}

}  // namespace

constexpr OpWith<ops::Convolution> kIntegerProduct{{.name = "IntegerProduct",
                                                    .prepare = PrepareIntegerProduct,
                                                    .has_weights = true,
                                                    .channels = ColumnsOf,
                                                    .parameters = 2}};

constexpr OpWith<ops::BlockProduct> kBlockProduct{{.name = "BlockProduct",
                                                   .prepare = PrepareBlockProduct,
                                                   .has_weights = true,
                                                   .channels = ColumnsOf,
                                                   .parameters = 2}};

}  // namespace kernels::graph::op
