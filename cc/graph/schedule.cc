#include "cc/graph/schedule.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cc/graph/band_chain.h"
#include "cc/graph/catalogue/catalogue.h"
#include "cc/runtime/paths.h"

namespace kernels::graph {
namespace {

// A smaller tensor stays in the second-level cache as it is.
constexpr int64_t kMinBandedBytes = 1 << 20;

// Neighbouring threads both compute the rows that their windows share.
constexpr int32_t kMaxSpan = 7;

ops::Convolution ConvolutionOf(const Step& step) { return step.attributes.As<ops::Convolution>(); }

// The step whose output `reader` alone takes, as the image that it is, if both can run in bands.
Step* FindFeeder(const Graph& graph, const Uses& uses, Step* reader) {
  if (!RunsInBands(graph, *reader)) return nullptr;
  const ops::Convolution conv = ConvolutionOf(*reader);
  const ValueId id = reader->input().value;
  // The narrow image between two blocks is the cheapest to store.
  const int64_t least_bytes =
      std::max(kMinBandedBytes, graph.values[reader->output().value].bytes() / 2);
  if (conv.window.rows.span() > kMaxSpan || graph.values[id].role != Role::kTemporary ||
      graph.values[id].bytes() < least_bytes || uses.Readers(id) != 1 ||
      std::ranges::count(reader->inputs, id, &Operand::value) != 1) {
    return nullptr;
  }
  // Steps have moved since their uses were found.
  Step* writer = reader - 1;
  while (!Mentions(writer->outputs, id)) --writer;
  const bool fits = RunsInBands(graph, *writer) &&
                    ConvolutionOf(*writer).window.rows.out == conv.window.rows.in &&
                    ConvolutionOf(*writer).batch == conv.batch;
  return fits ? writer : nullptr;
}

}  // namespace

// A run that is refused must leave its outputs alone, so what comes before a step that may fail
// goes to the arena, and is copied out at the end.
Status BindResults(Graph& graph) {
  Vector<bool> is_late;
  RETURN_IF_ERROR(is_late.Assign(graph.values.size(), false));
  for (size_t i = graph.steps.size(); i-- > 0;) {
    for (const Operand& output : graph.steps[i].outputs) is_late[output.value] = true;
    if (graph.steps[i].op->check != nullptr) break;
  }
  for (ValueId& result : graph.results) {
    if (std::exchange(is_late[result], false)) {
      graph.values[result].role = Role::kOutput;
      continue;
    }
    const std::array length = {static_cast<int32_t>(graph.values[result].count)};
    const Operand source{result, graph.values[result].dtype, Shape(length)};
    Operand copy = source;
    RETURN_IF_ERROR(graph.AddValue(Role::kOutput, copy));
    RETURN_IF_ERROR(
        graph.Append({.op = &op::kCopy, .inputs = {&source, 1}, .outputs = {&copy, 1}}));
    result = copy.value;
  }
  return Status::kOk;
}

Status ChainBands(Graph& graph, Vector<bool>& feeds_bands) {
  RETURN_IF_ERROR(feeds_bands.Assign(graph.values.size(), false));
  if (!Allows(Path::kBands)) return Status::kOk;
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (size_t i = graph.steps.size(); i-- > 0;) {
    bool shares_rows = false;
    for (size_t length = 1; length < kMaxChainLength && !shares_rows; ++length, --i) {
      Step* const reader = &graph.steps[i];
      Step* const feeder = FindFeeder(graph, uses, reader);
      if (feeder == nullptr) break;
      feeds_bands[feeder->output().value] = true;
      std::rotate(feeder, feeder + 1, reader);
      const WindowAxis rows = ConvolutionOf(*reader).window.rows;
      shares_rows = rows.span() > rows.stride;
    }
  }
  return Status::kOk;
}

}  // namespace kernels::graph
