#include <algorithm>

#include "cc/graph/passes/passes.h"

namespace kernels::graph {
namespace {

// A large tensor that is made of small ones, such as one of zeros, is as quick to write again as to
// fetch, and would hold on to its memory.
bool IsWorthKeeping(const Graph& graph, const Step& step) {
  constexpr int64_t kSmall = 256 << 10;
  // Enough for weights that are widened from bytes.
  constexpr int64_t kGrowth = 4;
  int64_t surplus = 0;
  for (const Operand& output : step.outputs) surplus += graph.values[output.value].bytes();
  for (const Operand& input : step.inputs) surplus -= kGrowth * graph.values[input.value].bytes();
  return surplus <= kSmall;
}

}  // namespace

// What another plan has folded is not computed again. What is new is computed at once, while its
// inputs are at hand, and each of those is let go after its last reader.
Status FoldConstants(Graph& graph) {
  Vector<int32_t> reads;
  RETURN_IF_ERROR(reads.Assign(graph.values.size(), 0));
  for (const ValueId id : graph.results) ++reads[id];
  for (const Step& step : graph.steps) {
    for (const Operand& input : step.inputs) ++reads[input.value];
  }
  for (Step& step : graph.steps) {
    const auto is_constant = [&](const Operand& input) { return graph.IsConstant(input); };
    if (!std::ranges::all_of(step.inputs, is_constant) || !IsWorthKeeping(graph, step)) continue;
    COUNT_PATH("pass/constants");
    bool is_new = false;
    RETURN_IF_ERROR(graph.Fold(step, is_new));
    for (const Operand& output : is_new ? step.outputs : Operands()) {
      Value& value = graph.values[output.value];
      RETURN_IF_ERROR(value.folded.Hold(value.constant));
    }
    for (const Operand& input : step.inputs) {
      if (--reads[input.value] == 0) graph.values[input.value].folded = {};
    }
    step.op = nullptr;
  }
  return Status::kOk;
}

}  // namespace kernels::graph
