#include <algorithm>

#include "cc/graph/band_chain.h"
#include "cc/graph/passes/passes.h"
#include "cc/runtime/paths.h"

namespace kernels::graph {
namespace {

// A smaller tensor stays in the second-level cache as it is.
constexpr int64_t kMinBytes = 1 << 20;

// Neighbouring threads both compute the rows that their windows share.
constexpr int32_t kMaxSpan = 7;

// The step whose output `reader` alone takes, as the image that it is, if both can run in bands.
Step* FindFeeder(const Graph& graph, const Uses& uses, Step* reader) {
  if (!RunsInBands(graph, *reader) || reader->window.rows.span() > kMaxSpan) return nullptr;
  const ValueId id = reader->inputs[0];
  // The narrow image between two blocks is the cheapest to store.
  const int64_t least_bytes = std::max(kMinBytes, graph.values[reader->outputs[0]].bytes() / 2);
  if (graph.values[id].role != Role::kTemporary || graph.values[id].bytes() < least_bytes ||
      uses.Readers(id) != 1 || std::ranges::count(reader->inputs, id) != 1) {
    return nullptr;
  }
  Step* writer = reader - 1;
  while (std::ranges::count(writer->outputs, id) == 0) --writer;
  const bool fits = RunsInBands(graph, *writer) &&
                    writer->window.rows.out == reader->window.rows.in &&
                    writer->action->product->shape.images == reader->action->product->shape.images;
  return fits ? writer : nullptr;
}

}  // namespace

Status ChainBands(Graph& graph) {
  if (!Allows(Path::kBands)) return Status::kOk;
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (size_t i = graph.steps.size(); i-- > 0;) {
    bool shares_rows = false;
    for (size_t length = 1; length < kMaxChainLength && !shares_rows; ++length, --i) {
      Step* const reader = &graph.steps[i];
      Step* const feeder = FindFeeder(graph, uses, reader);
      if (feeder == nullptr) break;
      feeder->feeds_bands = true;
      std::rotate(feeder, feeder + 1, reader);
      shares_rows = reader->window.rows.span() > reader->window.rows.stride;
    }
  }
  return Status::kOk;
}

}  // namespace kernels::graph
