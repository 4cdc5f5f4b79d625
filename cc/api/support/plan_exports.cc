// The exports that record calls and replay them. docs/cwrap.md has their contracts.
#include <emscripten/emscripten.h>

#include <array>
#include <memory>
#include <utility>

#include "cc/api/support/call.h"
#include "cc/graph/plan_table.h"

namespace kernels::api {
namespace {

using graph::Obstacle;
using graph::plans;

// The addresses and lengths of a plan's inputs, weights and outputs.
using Lists = std::array<int32_t, 6>;

Status RefuseUnknownPlan(int32_t id) {
  return Fail(Status::kUnknownPlan,
              "plan is {}, which is no plan's id. A plan goes when one of its constants is written "
              "or disposed",
              {id});
}

graph::Plan* Find(const char* call_name, int32_t id) {
  SetCurrentCall(call_name);
  graph::Plan* plan = plans.Find(id);
  if (plan == nullptr) static_cast<void>(RefuseUnknownPlan(id));
  return plan;
}

// A function that `compile` records may well return a tensor that it was given, or closes over.
// Its plan is expendable, since the function can be recorded again.
Status EndRecording(const Lists& lists, bool for_compile, int32_t& id, Obstacle& obstacle) {
  Call call("end_recording", lists.data());
  const std::unique_ptr<graph::Recorder> recorder = plans.EndRecording();
  REQUIRE(recorder != nullptr, "no recording is under way");
  // An input may have been disposed since it was read, so these are not looked up.
  const Ints inputs = call.ReadInts("inputs_ids");
  const Ints weights = call.ReadInts("weights_ids");
  const Tensors outputs = call.ReadInputs("outputs_ids");
  RETURN_IF_ERROR(call.Ready());
  if (!for_compile && recorder->obstacle() == Obstacle::kNone) {
    for (const Tensor* output : outputs) {
      REQUIRE(output->count == 0 || recorder->Wrote(output->id),
              "outputs_ids has {}, which no call wrote", output->id);
    }
  }
  graph::Graph recording;
  const Status status = recorder->Finish(inputs, weights, outputs, recording);
  obstacle = recorder->obstacle();
  RETURN_IF_ERROR(status);
  return plans.Add(std::move(recording), weights, /*expendable=*/for_compile, id);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are C names.
extern "C" {

EMSCRIPTEN_KEEPALIVE Status begin_recording() {
  SetCurrentCall("begin_recording");
  return plans.BeginRecording(/*builds=*/false);
}

EMSCRIPTEN_KEEPALIVE Status begin_building() {
  SetCurrentCall("begin_building");
  return plans.BeginRecording(/*builds=*/true);
}

EMSCRIPTEN_KEEPALIVE void cancel_recording() { plans.EndRecording(); }

EMSCRIPTEN_KEEPALIVE int32_t end_recording(int32_t inputs, int32_t inputs_length, int32_t weights,
                                           int32_t weights_length, int32_t outputs,
                                           int32_t outputs_length) {
  const Lists lists = {inputs, inputs_length, weights, weights_length, outputs, outputs_length};
  int32_t id = 0;
  Obstacle obstacle = Obstacle::kNone;
  return EndRecording(lists, /*for_compile=*/false, id, obstacle) == Status::kOk ? id : 0;
}

EMSCRIPTEN_KEEPALIVE Status run_plan(int32_t id, int32_t inputs, int32_t inputs_length,
                                     int32_t weights, int32_t weights_length, int32_t outputs,
                                     int32_t outputs_length) {
  const Lists lists = {inputs, inputs_length, weights, weights_length, outputs, outputs_length};
  Call call("run_plan", lists.data());
  const Tensors input_tensors = call.ReadInputs("inputs_ids");
  const Tensors weight_tensors = call.ReadInputs("weights_ids");
  const Tensors output_tensors = call.ReadOutputs("outputs_ids");
  RETURN_IF_ERROR(call.Ready());
  if (Find("run_plan", id) == nullptr) return Status::kUnknownPlan;
  if (plans.recorder() != nullptr) plans.recorder()->GiveUp(Obstacle::kRunsPlan);
  RETURN_IF_ERROR(plans.Run(id, input_tensors, weight_tensors, output_tensors));
  call.NoteOutputsWritten();
  return Status::kOk;
}

EMSCRIPTEN_KEEPALIVE Status dispose_plan(int32_t id) {
  SetCurrentCall("dispose_plan");
  return plans.Remove(id) ? Status::kOk : RefuseUnknownPlan(id);
}

EMSCRIPTEN_KEEPALIVE int32_t plan_steps(int32_t id) {
  const graph::Plan* plan = Find("plan_steps", id);
  if (plan == nullptr) return -1;
  return plan->program() != nullptr ? plan->program()->task_count()
                                    : plan->recording().steps.size();
}

EMSCRIPTEN_KEEPALIVE double plan_bytes(int32_t id) {
  const graph::Plan* plan = Find("plan_bytes", id);
  if (plan == nullptr) return -1;
  const graph::Program* program = plan->program();
  return program != nullptr ? program->arena_bytes() + program->folded_bytes() : 0;
}

EMSCRIPTEN_KEEPALIVE const char* describe_plan(int32_t id) {
  return Find("describe_plan", id) != nullptr ? plans.Describe(id) : nullptr;
}

// For `compile`: the id of the plan, or minus the obstacle, or 0 if the lists are at fault.
EMSCRIPTEN_KEEPALIVE int32_t internal_end_recording(int32_t inputs, int32_t inputs_length,
                                                    int32_t weights, int32_t weights_length,
                                                    int32_t outputs, int32_t outputs_length) {
  const Lists lists = {inputs, inputs_length, weights, weights_length, outputs, outputs_length};
  int32_t id = 0;
  Obstacle obstacle = Obstacle::kNone;
  const Status status = EndRecording(lists, /*for_compile=*/true, id, obstacle);
  if (status == Status::kOutOfMemory) obstacle = Obstacle::kOutOfMemory;
  return status == Status::kOk ? id : -static_cast<int32_t>(obstacle);
}

// For `compile`, which does not trust a recording until another matches it.
EMSCRIPTEN_KEEPALIVE bool internal_plans_match(int32_t first_id, int32_t second_id) {
  const graph::Plan* first = plans.Find(first_id);
  const graph::Plan* second = plans.Find(second_id);
  return first != nullptr && second != nullptr && first->recording().Equals(second->recording());
}

// For `compile`, before it records a function again. The first call filled the heap with packed
// weights as its activations shrank. Meeting the largest activations now, they would make it grow.
EMSCRIPTEN_KEEPALIVE void internal_trim_weights_of(int32_t id) {
  if (const graph::Plan* plan = plans.Find(id)) plan->TrimPackedWeights();
}

// For `compile`, which learns in this way which variables a function reads.
EMSCRIPTEN_KEEPALIVE bool internal_recording_uses(int32_t tensor_id) {
  return plans.recorder() != nullptr && plans.recorder()->Uses(tensor_id);
}

// For `compile`, which is slow to record again what went for want of room.
EMSCRIPTEN_KEEPALIVE uint32_t internal_plans_evicted() { return plans.evictions(); }

// For a model's `profile`.
EMSCRIPTEN_KEEPALIVE void internal_time_steps(bool on) { plans.times_steps = on; }

EMSCRIPTEN_KEEPALIVE double internal_step_time(int32_t id, uint32_t step) {
  const graph::Plan* plan = plans.Find(id);
  const graph::Program* program = plan != nullptr ? plan->program() : nullptr;
  return program != nullptr && step < program->task_count() ? program->task_ms(step) : 0;
}

// For the tests, which show that a pass may run again.
EMSCRIPTEN_KEEPALIVE void internal_set_rounds_of_passes(int32_t rounds) {
  plans.NoteSettingsChange();
  plans.rounds_of_passes = rounds;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace kernels::api
