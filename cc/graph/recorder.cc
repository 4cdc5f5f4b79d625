#include "cc/graph/recorder.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cc/graph/plan_table.h"
#include "cc/runtime/context.h"

namespace kernels::graph {
namespace {

// A longer function has little to gain, and one that never ends should not fill the heap.
constexpr size_t kMaxSteps = 50'000;

// In the order of Obstacle.
constexpr std::array kReasons = {
    "",
    "it ran out of memory",
    "it has more than 50000 steps",
    "it reads a value that depends on an input or a weight",
    "it writes to a tensor that it has used",
    "it disposes of, writes to or exposes a constant",
    "one of its calls was refused",
    "the size of a tensor depends on the data",
    "it changes a setting of the module",
    "it runs another plan",
};

}  // namespace

Recorder::Recorder(bool builds) : builds_(builds) {
  Try([&] {
    constexpr size_t kFirstSlots = 64;
    RETURN_IF_ERROR(entries_.Assign(kFirstSlots, {}));
    return graph_.values.Append({Role::kConstant, DType::kFloat32, 0});
  });
}

void Recorder::GiveUp(Obstacle obstacle) {
  if (obstacle_ != Obstacle::kNone) return;
  obstacle_ = obstacle;
  graph_ = {};
}

void Recorder::Try(FunctionRef<Status()> work) {
  if (obstacle_ != Obstacle::kNone) return;
  is_busy_ = true;
  const Status status = work();
  is_busy_ = false;
  if (status != Status::kOk) GiveUp(Obstacle::kOutOfMemory);
}

// Ids count up, so they are scattered first, lest they fill long runs of slots.
Recorder::Entry& Recorder::SlotOf(int32_t id) const {
  for (size_t slot = static_cast<uint32_t>(id) * 0x9e3779b1U >> 8;; ++slot) {
    Entry& entry = entries_[slot & (entries_.size() - 1)];
    if (entry.id == id || entry.id == 0) return entry;
  }
}

Status Recorder::EntryOf(int32_t id, Entry*& entry) {
  if (2 * entry_count_ >= entries_.size()) {
    Vector<Entry> others;
    RETURN_IF_ERROR(others.Assign(4 * entries_.size(), {}));
    std::swap(others, entries_);
    for (const Entry& each : others) {
      if (each.id != 0) SlotOf(each.id) = each;
    }
  }
  entry = &SlotOf(id);
  if (std::exchange(entry->id, id) == 0) ++entry_count_;
  return Status::kOk;
}

bool Recorder::Uses(int32_t id) const {
  return obstacle_ == Obstacle::kNone && SlotOf(id).source != kAbsent;
}

bool Recorder::Wrote(int32_t id) const {
  return obstacle_ == Obstacle::kNone && SlotOf(id).value != SlotOf(id).source;
}

// It is a constant unless it is declared an argument. One that cannot be has no `constant`.
Status Recorder::AddSource(const Tensor& tensor, Entry& entry) {
  Value value{Role::kConstant, tensor.dtype, tensor.count};
  ConstantTable& constants = plans.constants();
  if (tensor.count == 0 || (entry.is_new && tensor.data != nullptr && !tensor.handed_over)) {
    const auto* bytes = static_cast<const std::byte*>(tensor.data);
    RETURN_IF_ERROR(constants.OfBytes({bytes, static_cast<size_t>(value.bytes())}, value.constant));
  } else if (!tensor.is_placeholder() && !tensor.exposed) {
    RETURN_IF_ERROR(constants.OfTensor(tensor, value.constant));
  }
  entry.source = static_cast<ValueId>(graph_.values.size());
  return graph_.values.Append(std::move(value));
}

Status Recorder::ValueOf(const Tensor& tensor, ValueId& id) {
  Entry* entry = nullptr;
  RETURN_IF_ERROR(EntryOf(tensor.id, entry));
  if (entry->value == kAbsent) {
    RETURN_IF_ERROR(AddSource(tensor, *entry));
    entry->value = entry->source;
  }
  id = entry->value;
  return Status::kOk;
}

void Recorder::NoteCreation(const Tensor& tensor) {
  Try([&] {
    Entry* entry = nullptr;
    RETURN_IF_ERROR(EntryOf(tensor.id, entry));
    entry->is_new = true;
    return Status::kOk;
  });
}

void Recorder::NoteRead(const Tensor& tensor) {
  Try([&] {
    ValueId id = kAbsent;
    RETURN_IF_ERROR(ValueOf(tensor, id));
    return read_.Append(id);
  });
}

void Recorder::NoteWrite(const Tensor& tensor) {
  if (obstacle_ == Obstacle::kNone && SlotOf(tensor.id).value != kAbsent) {
    GiveUp(Obstacle::kWritesUsedTensor);
  }
}

void Recorder::Append(Step step) {
  if (graph_.steps.size() == kMaxSteps) GiveUp(Obstacle::kTooLong);
  Try([&] {
    step.caller = caller_;
    std::span<Operand> operands;
    RETURN_IF_ERROR(graph_.lists.Keep(step, operands));
    for (Operand& input : operands.first(step.inputs.size())) {
      if (input.value == kAbsent) continue;
      RETURN_IF_ERROR(ValueOf(*context.tensors.Find(input.value), input.value));
    }
    for (Operand& output : operands.last(step.outputs.size())) {
      Entry* entry = nullptr;
      RETURN_IF_ERROR(EntryOf(output.value, entry));
      RETURN_IF_ERROR(graph_.AddValue(Role::kTemporary, output));
      entry->value = output.value;
    }
    return graph_.steps.Append(step);
  });
}

Status Recorder::DeclareArguments(const char* name, Ints ids, Role role, Vector<ValueId>& list) {
  for (const int32_t id : ids) {
    const Tensor* tensor = context.tensors.Find(id);
    if (tensor == nullptr && !Uses(id)) {
      return Fail(Status::kUnknownTensor, "{} has {}, which is no tensor's id", {name, id});
    }
    Entry* entry = nullptr;
    RETURN_IF_ERROR(EntryOf(id, entry));
    if (entry->source == kAbsent) {
      entry->source = static_cast<ValueId>(graph_.values.size());
      RETURN_IF_ERROR(graph_.values.Append({Role::kConstant, tensor->dtype, tensor->count}));
    }
    Value& value = graph_.values[entry->source];
    REQUIRE(value.role == Role::kConstant, "{} has {}, which is given twice", name, id);
    value.role = role;
    value.constant = {};
    RETURN_IF_ERROR(list.Append(entry->source));
  }
  return Status::kOk;
}

Status Recorder::RequireConstants() {
  for (const Entry& entry : entries_) {
    const Value& value = graph_.values[entry.source];
    if (entry.source == kAbsent || value.role != Role::kConstant) continue;
    if (value.constant && !value.constant.is_stale()) continue;
    const Tensor* tensor = context.tensors.Find(entry.id);
    REQUIRE(value.constant || (tensor != nullptr && tensor->exposed),
            "a call reads the placeholder {}, which is no input, and which no earlier call wrote",
            entry.id);
    return Refuse(Obstacle::kChangesConstant);
  }
  return Status::kOk;
}

// Whatever a value that was read is computed from has been read too.
Status Recorder::RequireUnread() {
  if (read_.empty()) return Status::kOk;
  Vector<bool> was_read;
  RETURN_IF_ERROR(was_read.Assign(graph_.values.size(), false));
  for (const ValueId id : read_) was_read[id] = true;
  for (size_t i = graph_.steps.size(); i-- > 0;) {
    const Step& step = graph_.steps[i];
    const auto is_read = [&](const Operand& output) { return was_read[output.value]; };
    if (std::ranges::none_of(step.outputs, is_read)) continue;
    for (const Operand& input : step.inputs) was_read[input.value] = true;
  }
  for (const Vector<ValueId>* arguments : {&graph_.inputs, &graph_.weights}) {
    for (const ValueId id : *arguments) {
      if (was_read[id]) return Refuse(Obstacle::kReadsVaryingValue);
    }
  }
  return Status::kOk;
}

Status Recorder::Refuse(Obstacle obstacle) {
  obstacle_ = obstacle;
  return Fail(obstacle == Obstacle::kOutOfMemory ? Status::kOutOfMemory : Status::kInvalidArgument,
              "the recording cannot be replayed: {}", {kReasons[static_cast<size_t>(obstacle)]});
}

Status Recorder::Finish(Ints inputs, Ints weights, Tensors outputs, Graph& graph) {
  if (obstacle_ != Obstacle::kNone) return Refuse(obstacle_);
  is_busy_ = true;
  RETURN_IF_ERROR(graph_.results.Assign(outputs.size(), kAbsent));
  for (size_t i = 0; i < outputs.size(); ++i) {
    RETURN_IF_ERROR(ValueOf(*outputs[i], graph_.results[i]));
  }
  RETURN_IF_ERROR(DeclareArguments("inputs_ids", inputs, Role::kInput, graph_.inputs));
  RETURN_IF_ERROR(DeclareArguments("weights_ids", weights, Role::kWeight, graph_.weights));
  RETURN_IF_ERROR(RequireUnread());
  RETURN_IF_ERROR(RequireConstants());
  graph = std::move(graph_);
  return Status::kOk;
}

}  // namespace kernels::graph
