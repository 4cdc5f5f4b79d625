// The exports that record calls and replay them. docs/cwrap.md has their contracts.
#include <emscripten/emscripten.h>

#include <array>
#include <utility>

#include "cc/api/support/call.h"
#include "cc/api/support/recording.h"
#include "cc/graph/plan_table.h"
#include "cc/runtime/context.h"

namespace kernels::api {
namespace {

Status RefuseUnknownPlan(int32_t id) {
  return Fail(Status::kUnknownPlan,
              "plan is {}, which is no plan's id. A plan goes when one of its constants is written "
              "or disposed",
              {id});
}

graph::Plan* Find(const char* call_name, int32_t id) {
  SetCurrentCall(call_name);
  graph::Plan* plan = graph::FindPlan(id);
  if (plan == nullptr) static_cast<void>(RefuseUnknownPlan(id));
  return plan;
}

Status EndRecording(Call& call, int32_t& id) {
  const std::unique_ptr<graph::Recorder> recorder = std::move(ActiveRecorder());
  REQUIRE(recorder != nullptr, "no recording is under way");
  // An input may have been disposed since it was read, so these are not looked up.
  const Ints inputs = call.ReadInts("inputs_ids");
  const Ints weights = call.ReadInts("weights_ids");
  const Tensors outputs = call.ReadInputs("outputs_ids");
  RETURN_IF_ERROR(call.status());
  graph::Recording recording;
  RETURN_IF_ERROR(recorder->Finish(inputs, weights, outputs, recording));
  return graph::AddPlan(std::move(recording), id);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are C names.
extern "C" {

EMSCRIPTEN_KEEPALIVE Status begin_recording() {
  SetCurrentCall("begin_recording");
  REQUIRE(ActiveRecorder() == nullptr, "a recording is already under way");
  ActiveRecorder().reset(new graph::Recorder);
  return ActiveRecorder() != nullptr ? Status::kOk : Status::kOutOfMemory;
}

EMSCRIPTEN_KEEPALIVE void cancel_recording() { ActiveRecorder().reset(); }

EMSCRIPTEN_KEEPALIVE int32_t end_recording(int32_t inputs, int32_t inputs_length, int32_t weights,
                                           int32_t weights_length, int32_t outputs,
                                           int32_t outputs_length) {
  const std::array words = {inputs,         inputs_length, weights,
                            weights_length, outputs,       outputs_length};
  Call call("end_recording", words.data());
  int32_t id = 0;
  return EndRecording(call, id) == Status::kOk ? id : 0;
}

EMSCRIPTEN_KEEPALIVE Status run_plan(int32_t id, int32_t inputs, int32_t inputs_length,
                                     int32_t weights, int32_t weights_length, int32_t outputs,
                                     int32_t outputs_length) {
  const std::array words = {inputs,         inputs_length, weights,
                            weights_length, outputs,       outputs_length};
  Call call("run_plan", words.data());
  const Tensors input_tensors = call.ReadInputs("inputs_ids");
  const Tensors weight_tensors = call.ReadInputs("weights_ids");
  const Tensors output_tensors = call.ReadOutputs("outputs_ids");
  RETURN_IF_ERROR(call.status());
  graph::Plan* plan = graph::FindPlan(id);
  if (plan == nullptr) return RefuseUnknownPlan(id);
  if (ActiveRecorder() != nullptr) ActiveRecorder()->GiveUp("it runs another plan");
  return graph::RunPlan(*plan, input_tensors, weight_tensors, output_tensors);
}

EMSCRIPTEN_KEEPALIVE Status dispose_plan(int32_t id) {
  const graph::Plan* plan = Find("dispose_plan", id);
  if (plan == nullptr) return Status::kUnknownPlan;
  graph::RemovePlan(*plan);
  return Status::kOk;
}

EMSCRIPTEN_KEEPALIVE int32_t plan_steps(int32_t id) {
  const graph::Plan* plan = Find("plan_steps", id);
  if (plan == nullptr) return -1;
  return plan->program() != nullptr ? plan->program()->step_count()
                                    : plan->recording().graph.steps.size();
}

EMSCRIPTEN_KEEPALIVE double plan_bytes(int32_t id) {
  const graph::Plan* plan = Find("plan_bytes", id);
  if (plan == nullptr) return -1;
  const graph::Program* program = plan->program();
  return program != nullptr ? program->arena_bytes() + program->constant_bytes() : 0;
}

EMSCRIPTEN_KEEPALIVE const char* describe_plan(int32_t id) {
  const graph::Plan* plan = Find("describe_plan", id);
  if (plan == nullptr) return nullptr;
  return plan->program() != nullptr ? plan->program()->description() : "";
}

// For `compile`, which does not trust a recording until another matches it.
EMSCRIPTEN_KEEPALIVE bool internal_plans_match(int32_t first_id, int32_t second_id) {
  const graph::Plan* first = graph::FindPlan(first_id);
  const graph::Plan* second = graph::FindPlan(second_id);
  return first != nullptr && second != nullptr && first->recording().Matches(second->recording());
}

// For `compile`, before it records a function again. The first call filled the heap with packed
// weights as its activations shrank. Meeting the largest activations now, they would make it grow.
EMSCRIPTEN_KEEPALIVE void internal_trim_weights_of(int32_t id) {
  if (const graph::Plan* plan = graph::FindPlan(id)) {
    for (const graph::Value& value : plan->recording().graph.values)
      context.cache.Trim(value.tensor);
  }
}

// For `compile`, which learns in this way which variables a function reads.
EMSCRIPTEN_KEEPALIVE bool internal_recording_uses(int32_t tensor_id) {
  return ActiveRecorder() != nullptr && ActiveRecorder()->Uses(tensor_id);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace kernels::api
