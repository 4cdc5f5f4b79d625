#include <algorithm>

#include "cc/graph/passes/passes.h"
#include "cc/graph/prepared_step.h"

namespace kernels::graph {
namespace {

// A large tensor that is made of small ones, such as one of zeros, is as quick to write again as to
// fetch, and would hold on to its memory.
bool IsWorthKeeping(const Graph& graph, const Step& step) {
  constexpr int64_t kSmall = 256 << 10;
  // Enough for weights that are widened from bytes.
  constexpr int64_t kGrowth = 4;
  int64_t surplus = 0;
  for (const ValueId id : step.outputs) surplus += graph.values[id].bytes();
  for (const ValueId id : step.inputs) surplus -= kGrowth * graph.values[id].bytes();
  return surplus <= kSmall;
}

Status Evaluate(Graph& graph, Step& step) {
  PreparedStep prepared;
  Buffer<std::byte> scratch;
  Vector<void*> addresses;
  RETURN_IF_ERROR(prepared.Prepare(graph, {&step, 1}));
  RETURN_IF_ERROR(scratch.Allocate(prepared.scratch_bytes()));
  for (const ValueId id : prepared.values()) {
    Value& value = graph.values[id];
    if (value.role == Role::kTemporary) {
      RETURN_IF_ERROR(value.storage.Allocate(value.bytes()));
      value.data = value.storage.data();
      value.role = Role::kConstant;
    }
    RETURN_IF_ERROR(addresses.Append(const_cast<void*>(value.data)));
  }
  return prepared.Run(addresses.begin(), scratch.data());
}

}  // namespace

Status FoldConstants(Graph& graph) {
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (Step& step : graph.steps) {
    const auto is_constant = [&](ValueId id) { return graph.IsConstant(id); };
    if (!std::ranges::all_of(step.inputs, is_constant) || !IsWorthKeeping(graph, step)) continue;
    RETURN_IF_ERROR(Evaluate(graph, step));
    for (const ValueId& id : step.inputs) {
      const bool is_first_mention = std::ranges::find(step.inputs, id) == &id;
      if (is_first_mention && --uses.Readers(id) == 0) graph.values[id].storage = {};
    }
    step.action = nullptr;
  }
  graph.EraseRemovedSteps();
  return Status::kOk;
}

}  // namespace kernels::graph
