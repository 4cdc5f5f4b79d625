// Joins the formulas of steps, so that the values between them never leave the cache. Each
// instruction stays as it is, and so do the bits of its result.
#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/formula.h"
#include "cc/graph/passes/passes.h"
#include "cc/ops/quantized/quantize.h"

namespace kernels::graph {
namespace {

// Puts `writer` in the place of `map`, which alone reads its result, and has it go on to compute
// the map. Does nothing if the two do not fit one step, or do not go over the same elements.
Status TryToJoin(Graph& graph, Step& writer, Step& map) {
  if (writer.output().count() != map.output().count()) return Status::kOk;
  FormulaBuilder joined = writer.op == &op::kMap
                              ? FormulaBuilder()
                              : FormulaBuilder(writer.input(), writer.input(Step::kWeights),
                                               writer.inputs.last(writer.op->parameters));
  joined.Continue(writer, writer.output().value);
  joined.Continue(map, writer.output().value);
  if (!joined.fits()) return Status::kOk;
  // The shape of a product's output is part of its geometry.
  Operand output = map.output();
  if (writer.op != &op::kMap) output.shape = writer.output().shape;
  RETURN_IF_ERROR(graph.Replace(map, joined.Finish(writer, {&output, 1})));
  writer.op = nullptr;
  return Status::kOk;
}

// Joins `map` with one of the maps before it, if it can.
Status AbsorbOne(Graph& graph, const Uses& uses, Step& map, bool& absorbed) {
  const Operands inputs = map.inputs;
  absorbed = false;
  for (const Operand& input : inputs) {
    Step* writer = uses.Writer(input.value);
    if (writer == nullptr || writer->op != &op::kMap || uses.Readers(input.value) != 1) continue;
    RETURN_IF_ERROR(TryToJoin(graph, *writer, map));
    if (writer->op != nullptr) continue;
    COUNT_PATH("pass/maps");
    absorbed = true;
    for (size_t i = 0; i < writer->inputs.size(); ++i) {
      const ValueId id = writer->input(i).value;
      if (Mentions(inputs, id) && !Mentions(writer->inputs.first(i), id)) --uses.Readers(id);
    }
    break;
  }
  return Status::kOk;
}

// Quantising can be no epilogue, so it leaves the maps before it to their product.
bool AbsorbsMaps(const Step& step) {
  return step.op == &op::kMap &&
         *step.formula.back().kernel != ops::QuantizeKernel(step.output().dtype);
}

bool TakesEpilogue(const Step& product) {
  return product.op->channels != nullptr && product.output().count() > 0 &&
         (product.output().dtype == DType::kFloat32 || product.op == &op::kIntegerProduct);
}

}  // namespace

// Goes backwards, so that a value which two branches read has one reader once both are absorbed.
Status FuseMaps(Graph& graph) {
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (size_t i = graph.steps.size(); i-- > 0;) {
    for (bool goes_on = AbsorbsMaps(graph.steps[i]); goes_on;) {
      RETURN_IF_ERROR(AbsorbOne(graph, uses, graph.steps[i], goes_on));
    }
  }
  return Status::kOk;
}

// Goes backwards, so that of two products that are added, the later takes the earlier as an
// operand. A product moves to where its map was, by when all the map's operands are there.
Status FuseEpilogues(Graph& graph) {
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (size_t i = graph.steps.size(); i-- > 0;) {
    Step& product = graph.steps[i];
    if (!TakesEpilogue(product)) continue;
    Step* map = uses.SoleReader(product.output().value);
    if (map == nullptr || map->op != &op::kMap || map->output().dtype != DType::kFloat32) continue;
    RETURN_IF_ERROR(TryToJoin(graph, product, *map));
    if (product.op == nullptr) COUNT_PATH("pass/epilogues");
  }
  return Status::kOk;
}

}  // namespace kernels::graph
