#include "cc/graph/prepared_step.h"

#include <cstring>

#include "cc/ops/elementwise/map.h"

namespace kernels::graph {
namespace {

constexpr size_t kWeights = 1;

ops::OperatorPtr PrepareCopy(size_t bytes) {
  return ops::MakeOperator([bytes](const ops::Arguments& arguments) {
    std::memcpy(arguments.output<void>(), arguments.input<void>(), bytes);
  });
}

// Adds a constant that holds the weights times the step's scales.
Status ScaleWeights(Graph& graph, const Step& step, ValueId& id) {
  const ProductShape& shape = step.action->product->shape;
  const Value& weights = graph.values[step.inputs[kWeights]];
  // Eager calls packed the originals, of which the plan is about to take the place.
  if (weights.tensor != 0) TrimPackedWeights(weights.tensor);
  const size_t count = weights.count;
  const auto* from = static_cast<const float*>(weights.data);
  const auto* scales = static_cast<const float*>(graph.values[step.weight_scales].data);
  float* to = nullptr;
  RETURN_IF_ERROR(graph.AddConstant(count, id, to));
  for (const float* end = from + count; from != end;) {
    for (size_t channel = 0; channel < shape.channels; ++channel) {
      for (size_t i = 0; i < shape.weight_stride; ++i) *to++ = *from++ * scales[channel];
    }
  }
  return Status::kOk;
}

}  // namespace

Status PreparedStep::PrepareProduct(Graph& graph, const Step& step) {
  ValueId& id = values_[kWeights];
  const bool scales = step.weight_scales != kAbsent;
  if (scales) RETURN_IF_ERROR(ScaleWeights(graph, step, id));
  Value& weights = graph.values[id];
  own_op_ = step.action->product->Prepare(
      step.window, graph.IsConstant(id) ? Weights{weights.data, weights.tensor} : Weights{},
      *step.expression);
  if (own_op_ != nullptr && !own_op_->ReadsWeights()) {
    if (scales) weights.storage = {};
    id = kAbsent;
  }
  return Status::kOk;
}

Status PreparedStep::Prepare(Graph& graph, const Step& step) {
  input_count_ = step.inputs.size();
  RETURN_IF_ERROR(values_.Reserve(input_count_ + step.outputs.size()));
  RETURN_IF_ERROR(values_.Assign(step.inputs));
  for (const ValueId id : step.outputs) RETURN_IF_ERROR(values_.Append(id));
  op_ = step.action->op.get();
  invocation_ = step.action->invocation.get();
  if (op_ != nullptr || invocation_ != nullptr) return Status::kOk;

  if (step.is_product()) {
    RETURN_IF_ERROR(PrepareProduct(graph, step));
  } else if (step.is_map()) {
    own_op_ = ops::PrepareMap(*step.expression);
  } else {
    own_op_ = PrepareCopy(graph.values[step.inputs[0]].bytes());
  }
  op_ = own_op_.get();
  return op_ != nullptr ? Status::kOk : Status::kOutOfMemory;
}

}  // namespace kernels::graph
