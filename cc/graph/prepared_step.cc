#include "cc/graph/prepared_step.h"

#include <cstring>

#include "cc/graph/band_chain.h"
#include "cc/ops/elementwise/map.h"
#include "cc/runtime/context.h"

namespace kernels::graph {
namespace {

constexpr size_t kWeights = 1;

ops::OperatorPtr PrepareCopy(size_t bytes) {
  return ops::MakeOperator([bytes](const ops::Arguments& arguments) {
    std::memcpy(arguments.output<void>(), arguments.input<void>(), bytes);
  });
}

// Replaces the step's weights by a new constant, which holds them times its scales.
Status ScaleWeights(Graph& graph, Step& step) {
  const ProductShape& shape = step.action->product->shape;
  const Value& weights = graph.values[step.inputs[kWeights]];
  // Eager calls packed the originals, of which the plan is about to take the place.
  if (weights.tensor != 0) context.cache.Trim(weights.tensor);
  const size_t count = weights.count;
  const auto* from = static_cast<const float*>(weights.data);
  const auto* scales = static_cast<const float*>(graph.values[step.weight_scales].data);
  float* to = nullptr;
  RETURN_IF_ERROR(graph.AddConstant(count, step.inputs[kWeights], to));
  for (const float* end = from + count; from != end;) {
    for (size_t channel = 0; channel < shape.channels; ++channel) {
      for (size_t i = 0; i < shape.weight_stride; ++i) *to++ = *from++ * scales[channel];
    }
  }
  return Status::kOk;
}

}  // namespace

void PreparedStep::PrepareProduct(Graph& graph, const Step& step) {
  const Product& product = *step.action->product;
  ValueId& id = values_[kWeights];
  Value& weights = graph.values[id];
  PlainWeights plain(weights.data);
  own_op_ = product.Prepare(product.shape.images, step.window,
                            graph.IsConstant(id)
                                ? Weights{weights.dtype, weights.count, &plain, weights.tensor}
                                : Weights{},
                            *step.expression);
  if (own_op_ == nullptr || own_op_->ReadsWeights()) return;
  if (step.weight_scales != kAbsent) weights.storage = {};
  id = kAbsent;
}

Status PreparedStep::Prepare(Graph& graph, std::span<Step> steps) {
  for (Step& step : steps) {
    if (step.weight_scales != kAbsent) RETURN_IF_ERROR(ScaleWeights(graph, step));
    const size_t first = values_.size();
    for (const ValueId id : step.inputs) RETURN_IF_ERROR(values_.Append(id));
    if (first > 0) values_[first] = kAbsent;
  }
  const Step& step = steps.back();
  input_count_ = values_.size();
  for (const ValueId id : step.outputs) RETURN_IF_ERROR(values_.Append(id));
  op_ = step.action->op.get();
  invocation_ = step.action->invocation.get();
  if (op_ != nullptr || invocation_ != nullptr) return Status::kOk;

  if (steps.size() > 1) {
    own_op_ = PrepareBandChain(graph, steps);
  } else if (step.is_product()) {
    PrepareProduct(graph, step);
  } else if (step.is_map()) {
    own_op_ = ops::PrepareMap(*step.expression);
  } else {
    own_op_ = PrepareCopy(graph.values[step.inputs[0]].bytes());
  }
  op_ = own_op_.get();
  return op_ != nullptr ? Status::kOk : Status::kOutOfMemory;
}

}  // namespace kernels::graph
