#include "cc/graph/plan.h"

#include <algorithm>
#include <utility>

#include "cc/graph/plan_table.h"
#include "cc/runtime/context.h"
#include "cc/runtime/hand_over.h"

namespace kernels::graph {

Status Plan::Adopt(Graph recording, Ints weights) {
  recording_ = std::move(recording);
  for (const int32_t id : weights) {
    const Tensor* tensor = context.tensors.Find(id);
    RETURN_IF_ERROR(weights_.Append({id, tensor != nullptr ? tensor->writes : 0}));
  }
  return Status::kOk;
}

int64_t Plan::bytes() const {
  return sizeof(*this) + recording_.bytes() + weights_.bytes() +
         (program_ != nullptr ? program_->own_bytes() : 0);
}

void Plan::TrimPackedWeights() const {
  for (const Value& value : recording_.values) context.cache.Trim(value.constant.tensor());
  for (const Version& weights : weights_) context.cache.Trim(weights.id);
}

Status Plan::RequireLike(const char* name, Tensors tensors, const Vector<ValueId>& recorded) const {
  REQUIRE(tensors.size() == recorded.size(), "{} has {} tensors, but the plan takes {}", name,
          tensors.size(), recorded.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Value& value = recording_.values[recorded[i]];
    if (tensors[i]->dtype == value.dtype && tensors[i]->count == value.count) continue;
    return Fail(
        tensors[i]->dtype == value.dtype ? Status::kInvalidArgument : Status::kWrongDType,
        "{}[{}] has {} elements of {}, but the plan takes {} of {}",
        {name, i, tensors[i]->count, NameOf(tensors[i]->dtype), value.count, NameOf(value.dtype)});
  }
  return Status::kOk;
}

Status Plan::RequireNoConstant(Tensors outputs) const {
  for (const Tensor* output : outputs) {
    if (!plans.constants().Has(output->id)) continue;
    const auto is_it = [&](const Value& value) { return value.constant.tensor() == output->id; };
    REQUIRE(std::ranges::none_of(recording_.values, is_it),
            "outputs_ids has {}, which is a constant of the plan", output->id);
  }
  return Status::kOk;
}

// Folding costs a few runs' time, so a plan waits longer each time that it was undone. A model that
// is trained and evaluated in turn then settles on reading its weights afresh.
void Plan::FollowWeights(Tensors weights) {
  constexpr int32_t kMostPatience = 64;
  bool changed = false;
  for (size_t i = 0; i < weights.size(); ++i) {
    const Version version{weights[i]->id, weights[i]->writes};
    changed |= std::exchange(weights_[i], version) != version || weights[i]->exposed;
  }
  steady_runs_ = changed ? 0 : std::min(steady_runs_ + 1, kMostPatience);
  const bool folds = folds_weights_ ? !changed : steady_runs_ >= patience_;
  if (std::exchange(folds_weights_, folds) == folds) return;
  program_.reset();
  if (!folds) patience_ = std::min(2 * patience_, kMostPatience);
}

Status Plan::Prepare(Tensors inputs, Tensors weights, Tensors outputs) {
  RETURN_IF_ERROR(RequireLike("inputs_ids", inputs, recording_.inputs));
  RETURN_IF_ERROR(RequireLike("weights_ids", weights, recording_.weights));
  RETURN_IF_ERROR(RequireLike("outputs_ids", outputs, recording_.results));
  RETURN_IF_ERROR(RequireNoConstant(outputs));
  FollowWeights(weights);
  for (const Tensors tensors : {inputs, folds_weights_ ? Tensors() : weights, outputs}) {
    for (Tensor* tensor : tensors) RETURN_IF_ERROR(RequireStorage(*tensor));
  }
  if (program_ != nullptr) return Status::kOk;
  std::unique_ptr<Program> program(new Program);
  if (program == nullptr) return Status::kOutOfMemory;
  RETURN_IF_ERROR(program->Prepare(recording_, folds_weights_ ? weights : Tensors()));
  program_ = std::move(program);
  return Status::kOk;
}

}  // namespace kernels::graph
