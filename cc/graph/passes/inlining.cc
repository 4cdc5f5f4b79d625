// A gradient reads `x - mean`, and the like, in several places and long after the forward pass. To
// compute such a value again costs less than to store it and fetch it, and it takes no room then.
// Each instruction stays as it is, and so does the order of each sum.
#include <algorithm>
#include <array>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/graph/passes/passes.h"
#include "cc/ops/elementwise/row.h"

namespace kernels::graph {
namespace {

// A smaller value stays in cache.
constexpr size_t kLeastCount = 16 << 10;
constexpr size_t kMostReaders = 6;
constexpr int32_t kMostRepeatedCycles = 2 * ops::kCheap;

// Whether it is cheap, and a reader would fetch no more for it than its result.
bool IsWorthRepeating(const Step& map) {
  int32_t cycles = 0;
  for (const Instruction& each : map.formula) cycles += each.kernel->cycles_per_vector;
  return cycles <= kMostRepeatedCycles &&
         std::ranges::count_if(map.inputs, &Operand::is_dense) <= 1;
}

bool CanBeEpilogue(const Uses& uses, const Step& map) {
  return std::ranges::any_of(map.inputs, [&](const Operand& input) {
    const Step* writer = uses.Writer(input.value);
    return writer != nullptr && writer->op->channels != nullptr && uses.Readers(input.value) == 1;
  });
}

// Whether it can compute the elements of `value` as it comes to them.
bool TakesFormula(const Step& reader, const Operand& value) {
  if (reader.op == &op::kMap) return reader.output().count() == value.count();
  if (reader.op == &op::kReduceMap) return Shape(reader.list).count() == value.count();
  return reader.op == &op::kReduce && value.dtype == DType::kFloat32 &&
         ops::ReducesSmallBlocks(reader.input().shape, reader.output().shape);
}

FormulaBuilder Joined(const Step& map, const Step& reader) {
  FormulaBuilder joined;
  joined.Continue(map, map.output().value);
  joined.Continue(reader, map.output().value);
  return joined;
}

Status Inline(Graph& graph, const Step& map, Step& reader) {
  Step joined = reader;
  if (reader.op == &op::kReduce) {
    joined = op::kReduceMap(op::kReduce.Of(reader), reader.input().shape);
  }
  return graph.Replace(reader, Joined(map, reader).Finish(joined, reader.outputs));
}

// `later` holds all the steps that read the map. It goes into every one of them, or into none.
Status TryToInline(Graph& graph, Step& map, std::span<Step> later) {
  const size_t most = IsWorthRepeating(map) ? kMostReaders : 1;
  std::array<Step*, kMostReaders> readers;
  size_t count = 0;
  for (Step& step : later) {
    if (step.op == nullptr || !Mentions(step.inputs, map.output().value)) continue;
    if (count == most || !TakesFormula(step, map.output()) || !Joined(map, step).fits()) {
      return Status::kOk;
    }
    readers[count++] = &step;
  }
  if (count == 0) return Status::kOk;
  COUNT_PATH("pass/inlining");
  for (size_t i = 0; i < count; ++i) RETURN_IF_ERROR(Inline(graph, map, *readers[i]));
  map.op = nullptr;
  return Status::kOk;
}

}  // namespace

// Goes backwards, so that a map meets readers that have taken in the maps after it.
Status InlineMaps(Graph& graph) {
  Uses uses;
  // For each value, a step at or after its last reader.
  Vector<size_t> read_until;
  RETURN_IF_ERROR(uses.Find(graph));
  RETURN_IF_ERROR(read_until.Assign(graph.values.size(), 0));
  for (size_t i = graph.steps.size(); i-- > 0;) {
    Step& step = graph.steps[i];
    const ValueId id = step.output().value;
    if (step.op == &op::kMap && step.output().count() >= kLeastCount && read_until[id] > i &&
        std::ranges::count(graph.results, id) == 0 && !CanBeEpilogue(uses, step)) {
      RETURN_IF_ERROR(TryToInline(graph, step, {&step + 1, read_until[id] - i}));
    }
    for (const Operand& input : step.inputs) {
      size_t& until = read_until[input.value];
      until = std::max(until, step.op == nullptr ? read_until[id] : i);
    }
  }
  return Status::kOk;
}

}  // namespace kernels::graph
