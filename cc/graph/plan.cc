#include "cc/graph/plan.h"

#include <algorithm>
#include <utility>

#include "cc/runtime/context.h"

namespace kernels::graph {

Status Plan::Adopt(Recording recording) {
  recording_ = std::move(recording);
  const Graph& graph = recording_.graph;
  for (const Value& value : graph.values) {
    if (value.role == Role::kConstant && value.tensor != 0)
      context.tensors.Find(value.tensor)->in_plan = true;
  }
  for (const ValueId id : graph.weights)
    RETURN_IF_ERROR(weight_ids_.Append(graph.values[id].tensor));
  return Status::kOk;
}

Status Plan::RequireLike(const char* name, Tensors tensors, const Vector<ValueId>& recorded) const {
  REQUIRE(tensors.size() == recorded.size(), "{} has {} tensors, but the plan takes {}", name,
          tensors.size(), recorded.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Value& value = recording_.graph.values[recorded[i]];
    if (tensors[i]->dtype == value.dtype && tensors[i]->count == value.count) continue;
    return Fail(
        tensors[i]->dtype == value.dtype ? Status::kInvalidArgument : Status::kWrongDType,
        "{}[{}] has {} elements of {}, but the plan takes {} of {}",
        {name, i, tensors[i]->count, NameOf(tensors[i]->dtype), value.count, NameOf(value.dtype)});
  }
  return Status::kOk;
}

// Folding costs a few runs' time, so a plan waits longer each time that it was undone. A model that
// is trained and evaluated in turn then settles on reading its weights afresh.
void Plan::FollowWeights(Tensors weights) {
  constexpr int32_t kMostPatience = 64;
  bool changed = false;
  for (size_t i = 0; i < weights.size(); ++i) {
    changed |=
        std::exchange(weight_ids_[i], weights[i]->id) != weights[i]->id || weights[i]->exposed;
    weights[i]->in_plan = true;
  }
  steady_runs_ = changed ? 0 : std::min(steady_runs_ + 1, kMostPatience);
  const bool folds = folds_weights_ ? !changed : steady_runs_ >= patience_;
  if (std::exchange(folds_weights_, folds) == folds) return;
  program_.reset();
  if (!folds) patience_ = std::min(2 * patience_, kMostPatience);
}

Status Plan::Prepare(Tensors inputs, Tensors weights, Tensors outputs) {
  const Graph& graph = recording_.graph;
  RETURN_IF_ERROR(RequireLike("inputs_ids", inputs, graph.inputs));
  RETURN_IF_ERROR(RequireLike("weights_ids", weights, graph.weights));
  RETURN_IF_ERROR(RequireLike("outputs_ids", outputs, graph.results));
  FollowWeights(weights);
  if (program_ != nullptr) return Status::kOk;
  std::unique_ptr<Program> program(new Program);
  if (program == nullptr) return Status::kOutOfMemory;
  RETURN_IF_ERROR(program->Prepare(graph, folds_weights_ ? weights : Tensors()));
  program_ = std::move(program);
  return Status::kOk;
}

bool Plan::Survives(int32_t changed_tensor) {
  for (int32_t& id : weight_ids_) {
    if (id != changed_tensor) continue;
    id = 0;
    if (folds_weights_) program_.reset();
  }
  return std::ranges::none_of(recording_.graph.values, [&](const Value& value) {
    return value.tensor == changed_tensor && value.role == Role::kConstant;
  });
}

}  // namespace kernels::graph
