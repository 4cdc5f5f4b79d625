#include "cc/graph/program.h"

#include <emscripten/emscripten.h>

#include <algorithm>
#include <utility>

#include "cc/graph/arena.h"
#include "cc/graph/band_chain.h"
#include "cc/graph/describe.h"
#include "cc/graph/passes/passes.h"
#include "cc/graph/plan_table.h"
#include "cc/graph/run_once.h"
#include "cc/graph/schedule.h"
#include "cc/ops/gemm/wide_tiles.h"
#include "cc/runtime/context.h"

namespace kernels::graph {
namespace {

// What is allocated, apart from what programs share.
int64_t UnsharedBytes() {
  return context.heap.bytes_in_use() - context.cache.bytes() - plans.constants().bytes();
}

}  // namespace

Status Program::Prepare(const Graph& source, Tensors fixed_weights) {
  RETURN_IF_ERROR(graph_.CopyFrom(source));
  for (size_t i = 0; i < fixed_weights.size(); ++i) {
    Value& weights = graph_.values[graph_.weights[i]];
    weights.role = Role::kConstant;
    RETURN_IF_ERROR(plans.constants().OfTensor(*fixed_weights[i], weights.constant));
  }
  for (int32_t round = 0; round < plans.rounds_of_passes; ++round) {
    RETURN_IF_ERROR(RunPasses(graph_));
  }
  Vector<bool> feeds_bands;
  RETURN_IF_ERROR(BindResults(graph_));
  RETURN_IF_ERROR(ChainBands(graph_, feeds_bands));

  RETURN_IF_ERROR(addresses_.Assign(graph_.values.size(), nullptr));
  RETURN_IF_ERROR(tasks_.Reserve(graph_.steps.size()));
  const Step* first = graph_.steps.begin();
  for (const Step& step : graph_.steps) {
    if (feeds_bands[step.output().value]) continue;
    RETURN_IF_ERROR(PrepareTask({std::exchange(first, &step + 1), &step + 1}));
  }
  for (Value& value : graph_.values) value.folded = {};
  return LayOut();
}

ops::OperatorPtr Program::PrepareOperator(std::span<const Step> steps) {
  const Step& step = steps.front();
  if (steps.size() > 1) return PrepareBandChain(graph_, steps);
  if (!step.op->has_weights) return step.op->prepare(step, {});
  const Operand& weights = step.input(Step::kWeights);
  return step.op->prepare(step, ConstantWeights(weights, graph_.ConstantOf(weights)).weights());
}

Status Program::PrepareTask(std::span<const Step> steps) {
  const int64_t before = UnsharedBytes();
  ops::OperatorPtr op = PrepareOperator(steps);
  if (op == nullptr) return Status::kOutOfMemory;
  // Others may have given way meanwhile.
  operator_bytes_ += std::max<int64_t>(UnsharedBytes() - before, 0);

  const size_t first = operands_.size();
  for (const Step& step : steps) {
    for (size_t i = 0; i < step.inputs.size(); ++i) {
      const ValueId id = step.input(i).value;
      const bool is_packed = i == Step::kWeights && !op->ReadsWeights();
      const bool is_in_bands = i == 0 && &step != &steps.front();
      RETURN_IF_ERROR(AddOperand(is_packed || is_in_bands ? kAbsent : id));
      if (!is_packed) continue;
      Value& weights = graph_.values[id];
      weights.folded = {};
      if (weights.constant.is_folded()) folded_bytes_ += weights.bytes();
    }
  }
  const size_t input_count = operands_.size() - first;
  const Operands outputs = steps.back().outputs;
  for (const Operand& output : outputs) RETURN_IF_ERROR(AddOperand(output.value));
  return tasks_.Append({steps, std::move(op), input_count, outputs.size(), 0});
}

Status Program::AddOperand(ValueId id) {
  const Value& value = graph_.values[id];
  if (value.constant && addresses_[id] == nullptr) {
    Pin pin;
    RETURN_IF_ERROR(pin.Hold(value.constant));
    addresses_[id] = const_cast<void*>(pin.data<void>());
    if (value.constant.is_folded()) folded_bytes_ += value.bytes();
    RETURN_IF_ERROR(constants_.Append(std::move(pin)));
  }
  return operands_.Append(id);
}

Status Program::LayOut() {
  // One for each task's scratch, followed by those of the temporaries that it writes. Until
  // they are laid out, a task has its block's index in place of the offset.
  Vector<Block> blocks;
  Vector<size_t> block_of;
  RETURN_IF_ERROR(block_of.Assign(graph_.values.size(), 0));
  size_t most_operands = 0;
  const ValueId* ids = operands_.begin();
  for (int32_t i = 0; i < std::ssize(tasks_); ++i) {
    Task& task = tasks_[i];
    const size_t count = task.input_count + task.output_count;
    most_operands = std::max(most_operands, count);
    task.scratch_offset = blocks.size();
    RETURN_IF_ERROR(blocks.Append({task.op->scratch_bytes(), i, i}));
    for (const ValueId id : Ints(std::exchange(ids, ids + count), count)) {
      if (graph_.values[id].role != Role::kTemporary) continue;
      if (block_of[id] == 0) {
        block_of[id] = blocks.size();
        RETURN_IF_ERROR(blocks.Append({graph_.values[id].bytes(), i}));
        RETURN_IF_ERROR(temporaries_.Append({id, 0}));
      }
      blocks[block_of[id]].last = i;
    }
  }
  RETURN_IF_ERROR(LayOutArena(blocks, arena_bytes_));
  for (Task& task : tasks_) task.scratch_offset = blocks[task.scratch_offset].offset;
  for (auto& [id, offset] : temporaries_) offset = blocks[block_of[id]].offset;
  return task_addresses_.Assign(most_operands, nullptr);
}

Status Program::Run(Tensors inputs, Tensors weights, Tensors outputs, std::byte* arena) {
  const auto bind = [&](const Vector<ValueId>& ids, Tensors tensors) {
    for (size_t i = 0; i < ids.size(); ++i) addresses_[ids[i]] = tensors[i]->data;
  };
  const ops::gemm::TileTrialTimer timer;
  has_run_ = true;
  bind(graph_.inputs, inputs);
  bind(graph_.weights, weights);
  bind(graph_.results, outputs);
  for (const auto [id, offset] : temporaries_) addresses_[id] = arena + offset;
  const ValueId* ids = operands_.begin();
  void** const addresses = task_addresses_.begin();
  for (auto& [steps, op, input_count, output_count, scratch_offset, ms] : tasks_) {
    if (plans.times_steps) ms = -emscripten_get_now();
    for (size_t i = 0; i < input_count + output_count; ++i) addresses[i] = addresses_[*ids++];
    const ops::Arguments arguments{
        {addresses, input_count}, {addresses + input_count, output_count}, arena + scratch_offset};
    RETURN_IF_ERROR(Check(steps.front(), arguments));
    op->Run(arguments);
    if (plans.times_steps) ms += emscripten_get_now();
  }
  return Status::kOk;
}

int64_t Program::own_bytes() const {
  return sizeof(*this) + graph_.bytes() + operator_bytes_ + tasks_.bytes() + operands_.bytes() +
         constants_.bytes() + temporaries_.bytes() + addresses_.bytes() + description_.bytes();
}

const char* Program::Describe() {
  if (!description_.empty()) return description_.begin();
  Vector<char> text;
  for (const Task& task : tasks_) {
    for (const Step& step : task.steps) {
      const bool in_bands = &step != &task.steps.back();
      if (DescribeStep(graph_, step, in_bands, text) != Status::kOk) return nullptr;
    }
  }
  if (text.Append('\0') != Status::kOk) return nullptr;
  description_ = std::move(text);
  return description_.begin();
}

}  // namespace kernels::graph
