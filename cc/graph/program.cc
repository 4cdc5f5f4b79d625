#include "cc/graph/program.h"

#include <algorithm>

#include "cc/graph/arena.h"
#include "cc/graph/describe.h"
#include "cc/graph/passes/passes.h"

namespace kernels::graph {

Status Program::Prepare(const Graph& source, Tensors fixed_weights) {
  RETURN_IF_ERROR(graph_.CopyFrom(source));
  for (size_t i = 0; i < fixed_weights.size(); ++i) {
    Value& weights = graph_.values[graph_.weights[i]];
    weights.role = Role::kConstant;
    weights.data = fixed_weights[i]->data;
    weights.tensor = fixed_weights[i]->id;
  }
  for (const auto pass :
       {DropDeadSteps, FoldConstants, CancelTransposes, FoldPadding, FoldAffineMaps, FuseMaps,
        FuseEpilogues, InlineBounds, BindResults, ChainBands}) {
    RETURN_IF_ERROR(pass(graph_));
  }
  RETURN_IF_ERROR(Describe(graph_, description_));
  RETURN_IF_ERROR(steps_.Reserve(graph_.steps.size()));
  Step* first = graph_.steps.begin();
  for (Step& step : graph_.steps) {
    if (step.weight_scales != kAbsent) constant_bytes_ += graph_.values[step.inputs[1]].bytes();
    if (step.feeds_bands) continue;
    RETURN_IF_ERROR(steps_.Append({}));
    RETURN_IF_ERROR(steps_.back().step.Prepare(graph_, {first, &step + 1}));
    for (; first <= &step; ++first) first->expression.reset();
  }
  graph_.steps = {};
  return LayOut();
}

Status Program::LayOut() {
  // One for each value, and then one for each step's scratch.
  const size_t value_count = graph_.values.size();
  constexpr Block kUnused = {.first = -1};
  Vector<Block> blocks;
  RETURN_IF_ERROR(blocks.Assign(value_count + steps_.size(), kUnused));
  size_t most_values = 0;
  for (int32_t i = 0; const PlacedStep& placed : steps_) {
    for (const ValueId id : placed.step.values()) {
      const Value& value = graph_.values[id];
      if (blocks[id].first < 0)
        blocks[id] = {value.role == Role::kTemporary ? value.bytes() : 0, i};
      blocks[id].last = i;
    }
    blocks[value_count + i] = {placed.step.scratch_bytes(), i, i};
    most_values = std::max(most_values, placed.step.values().size());
    ++i;
  }
  RETURN_IF_ERROR(LayOutArena(blocks, arena_bytes_));
  for (size_t i = 0; i < steps_.size(); ++i)
    steps_[i].scratch_offset = blocks[value_count + i].offset;

  RETURN_IF_ERROR(addresses_.Assign(value_count, nullptr));
  for (ValueId id = 0; Value& value : graph_.values) {
    if (blocks[id].first < 0) {
      value.storage = {};
    } else if (value.role == Role::kTemporary) {
      RETURN_IF_ERROR(temporaries_.Append({id, static_cast<size_t>(blocks[id].offset)}));
    } else {
      addresses_[id] = const_cast<void*>(value.data);
      if (value.storage.data() != nullptr) constant_bytes_ += value.bytes();
    }
    ++id;
  }
  return step_addresses_.Assign(most_values, nullptr);
}

Status Program::Run(Tensors inputs, Tensors weights, Tensors outputs, std::byte* arena) const {
  const auto bind = [&](const Vector<ValueId>& ids, Tensors tensors) {
    for (size_t i = 0; i < ids.size(); ++i) addresses_[ids[i]] = tensors[i]->data;
  };
  bind(graph_.inputs, inputs);
  bind(graph_.weights, weights);
  bind(graph_.results, outputs);
  for (const auto [id, offset] : temporaries_) addresses_[id] = arena + offset;
  for (const auto& [step, scratch_offset] : steps_) {
    std::ranges::transform(step.values(), step_addresses_.begin(),
                           [&](ValueId id) { return addresses_[id]; });
    RETURN_IF_ERROR(step.Run(step_addresses_.begin(), arena + scratch_offset));
  }
  return Status::kOk;
}

}  // namespace kernels::graph
