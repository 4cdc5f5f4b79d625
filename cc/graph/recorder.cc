#include "cc/graph/recorder.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "cc/runtime/context.h"

namespace kernels::graph {
namespace {

// The value of a tensor that was made during the recording, until a step reads or writes it.
constexpr ValueId kUnused = -1;

// Laying out the arena takes time in the square of this, and a longer function has little to gain.
constexpr size_t kMaxSteps = 50'000;

uint32_t recordings = 0;

Status Refuse(const char* reason) {
  return Fail(Status::kInvalidArgument, "the recording cannot be replayed: {}", {reason});
}

}  // namespace

Recorder::Recorder() : serial_(++recordings) {
  Tensor absent;
  Check(AddValue(absent, Role::kConstant));
}

bool Recorder::HasValue(const Tensor& tensor) const {
  return !has_given_up() && tensor.recording == serial_ && tensor.value != kUnused;
}

ValueId Recorder::FindSource(int32_t id) const {
  const auto* found = std::ranges::find(notes_, id, &Notes::source);
  return found != notes_.end() ? static_cast<ValueId>(found - notes_.begin()) : kAbsent;
}

void Recorder::GiveUp(const char* reason) {
  if (has_given_up()) return;
  status_ = Status::kInvalidArgument;
  reason_ = reason;
}

bool Recorder::Check(Status status) {
  if (!has_given_up()) status_ = status;
  return !has_given_up();
}

Status Recorder::AddValue(Tensor& tensor, Role role) {
  tensor.recording = serial_;
  tensor.value = static_cast<ValueId>(notes_.size());
  RETURN_IF_ERROR(notes_.Append({}));
  return recording_.graph.values.Append({role, tensor.dtype, tensor.count});
}

Status Recorder::ValueOf(Tensor* tensor, ValueId& id) {
  if (tensor != nullptr && !HasValue(*tensor)) {
    const bool is_upload = tensor->recording == serial_;
    RETURN_IF_ERROR(AddValue(*tensor, Role::kConstant));
    notes_.back() = {.source = tensor->id, .changed = tensor->exposed};
    Value& value = recording_.graph.values.back();
    if (is_upload) {
      RETURN_IF_ERROR(value.storage.Allocate(value.bytes()));
      value.data = std::memcpy(value.storage.data(), tensor->data, value.bytes());
    } else {
      value.data = tensor->data;
      value.tensor = tensor->id;
    }
  }
  id = tensor != nullptr ? tensor->value : kAbsent;
  return recording_.trace.Append(id);
}

void Recorder::NoteCreation(Tensor& tensor) const {
  tensor.recording = serial_;
  tensor.value = kUnused;
}

void Recorder::NoteRead(Tensor& tensor) {
  ValueId id = kAbsent;
  if (!has_given_up() && Check(ValueOf(&tensor, id))) notes_[id].was_read = true;
}

void Recorder::NoteWrite(Tensor& tensor) {
  if (HasValue(tensor)) GiveUp("it writes to a tensor that it has used");
}

void Recorder::NoteDisposal(Tensor& tensor) {
  if (HasValue(tensor)) notes_[tensor.value].changed = true;
}

Status Recorder::AppendStep(Step step, Tensors inputs, Tensors outputs) {
  RETURN_IF_ERROR(step.inputs.Assign(inputs.size(), kAbsent));
  for (size_t i = 0; i < inputs.size(); ++i) RETURN_IF_ERROR(ValueOf(inputs[i], step.inputs[i]));
  for (Tensor* output : outputs) {
    NoteDisposal(*output);
    RETURN_IF_ERROR(AddValue(*output, Role::kTemporary));
    RETURN_IF_ERROR(step.outputs.Append(output->value));
  }
  return recording_.graph.steps.Append(std::move(step));
}

Action* Recorder::Append(const char* name, Tensors inputs, Tensors outputs,
                         const ops::Expression* expression) {
  if (step_count() == kMaxSteps) GiveUp("it has more than 50000 steps");
  if (has_given_up()) return nullptr;
  auto* action = new Action{.name = name};
  Step step{.action = action};
  const bool appended = Check(action != nullptr ? Status::kOk : Status::kOutOfMemory) &&
                        Check(recording_.actions.Append(std::unique_ptr<Action>(action))) &&
                        (expression == nullptr || Check(step.SetExpression(*expression))) &&
                        Check(AppendStep(std::move(step), inputs, outputs));
  return appended ? action : nullptr;
}

Status Recorder::DeclareArguments(const char* name, Ints ids, Role role, Vector<ValueId>& list) {
  for (const int32_t tensor_id : ids) {
    ValueId id = FindSource(tensor_id);
    if (id == kAbsent) {
      Tensor* tensor = context.tensors.Find(tensor_id);
      if (tensor == nullptr) {
        return Fail(Status::kUnknownTensor, "{} has {}, which is no tensor's id",
                    {name, tensor_id});
      }
      // A step may have written it, but none read what it held before.
      Tensor unread = *tensor;
      RETURN_IF_ERROR(HasValue(*tensor) ? AddValue(unread, Role::kConstant) : ValueOf(tensor, id));
      id = static_cast<ValueId>(notes_.size() - 1);
      notes_[id].source = tensor_id;
    }
    Value& value = recording_.graph.values[id];
    REQUIRE(value.role == Role::kConstant, "{} has {}, which is given twice", name, tensor_id);
    value = {role, value.dtype, value.count, nullptr, tensor_id};
    RETURN_IF_ERROR(list.Append(id));
    RETURN_IF_ERROR(recording_.trace.Append(id));
  }
  return Status::kOk;
}

Status Recorder::RequireReplayable() {
  const Graph& graph = recording_.graph;
  // Whatever a value that was read is computed from has been read too.
  for (size_t i = graph.steps.size(); i-- > 0;) {
    const Step& step = graph.steps[i];
    if (std::ranges::none_of(step.outputs, [&](ValueId id) { return notes_[id].was_read; }))
      continue;
    for (const ValueId id : step.inputs) notes_[id].was_read = true;
  }
  for (size_t id = 0; id < notes_.size(); ++id) {
    const Value& value = graph.values[id];
    if ((value.role == Role::kInput || value.role == Role::kWeight) && notes_[id].was_read) {
      return Refuse("it reads a value that depends on an input or a variable");
    }
    if (value.role == Role::kConstant && value.tensor != 0 && notes_[id].changed) {
      return Refuse("it disposes of, writes to or exposes a tensor that it closes over");
    }
  }
  return Status::kOk;
}

Status Recorder::Finish(Ints inputs, Ints weights, Tensors outputs, Recording& recording) {
  if (status_ == Status::kInvalidArgument) return Refuse(reason_);
  if (has_given_up()) return Fail(status_, "out of memory while recording");
  Graph& graph = recording_.graph;
  RETURN_IF_ERROR(graph.results.Assign(outputs.size(), kAbsent));
  for (size_t i = 0; i < outputs.size(); ++i)
    RETURN_IF_ERROR(ValueOf(outputs[i], graph.results[i]));
  RETURN_IF_ERROR(DeclareArguments("inputs_ids", inputs, Role::kInput, graph.inputs));
  RETURN_IF_ERROR(DeclareArguments("weights_ids", weights, Role::kWeight, graph.weights));
  RETURN_IF_ERROR(RequireReplayable());
  for (Step& step : graph.steps) {
    if (step.is_product()) step.window = step.action->product->shape.window;
  }
  recording = std::move(recording_);
  return Status::kOk;
}

}  // namespace kernels::graph
