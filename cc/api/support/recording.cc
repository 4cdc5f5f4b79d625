#include "cc/api/support/recording.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "cc/graph/plan_table.h"
#include "cc/runtime/context.h"

namespace kernels::api {
namespace {

[[clang::no_destroy]] std::unique_ptr<graph::Recorder> recorder;
const char* recorded_call = nullptr;

class RepeatedCall final : public graph::Invocation {
 public:
  Status Prepare(const EntryPoint& entry_point, CallLog& log) {
    entry_point_ = &entry_point;
    attributes_ = std::move(log.attributes);
    handles_ = std::move(log.tensors);
    RETURN_IF_ERROR(tensors_.Assign(handles_.size(), {}));
    for (size_t i = 0; i < handles_.size(); ++i) {
      if (handles_[i] == nullptr) continue;
      tensors_[i] = {.dtype = handles_[i]->dtype, .count = handles_[i]->count};
      handles_[i] = &tensors_[i];
    }
    return Status::kOk;
  }

  Status Run(const ops::Arguments& arguments) const override {
    Tensor* tensor = tensors_.begin();
    for (const void* data : arguments.inputs) (tensor++)->data = const_cast<void*>(data);
    for (void* data : arguments.outputs) (tensor++)->data = data;
    Call call(entry_point_->name, attributes_.begin(), handles_.begin());
    return entry_point_->run(call);
  }

 private:
  const EntryPoint* entry_point_;
  Vector<int32_t> attributes_;
  // They have no ids, and point into the plan's memory while it runs.
  Vector<Tensor> tensors_;
  Vector<Tensor*> handles_;
};

void RecordAsCall(const EntryPoint& entry_point, CallLog& log) {
  const Tensors tensors = log.tensors;
  graph::Action* action =
      RecordStep(tensors.first(log.input_count), tensors.subspan(log.input_count));
  if (action == nullptr) return;
  auto* call = new RepeatedCall;
  action->invocation.reset(call);
  recorder->Check(call != nullptr ? call->Prepare(entry_point, log) : Status::kOutOfMemory);
}

}  // namespace

std::unique_ptr<graph::Recorder>& ActiveRecorder() { return recorder; }

Status InvokeAndRecord(const EntryPoint& entry_point, const int32_t* words) {
  const size_t first_step = recorder->step_count();
  recorded_call = entry_point.name;
  CallLog log;
  Call call(entry_point.name, words, log);
  const Status status = entry_point.run(call);
  if (status != Status::kOk) recorder->GiveUp("one of its calls was refused");
  if (log.resizes_output) recorder->GiveUp("the size of a tensor depends on the data");
  if (!recorder->Check(log.status)) return status;

  recorder->Trace(std::bit_cast<int32_t>(&entry_point));
  for (const int32_t word : log.attributes) recorder->Trace(word);
  const auto inspected = [](const Tensor* tensor) {
    return tensor != nullptr && tensor->inspected;
  };
  if (recorder->step_count() == first_step || std::ranges::any_of(log.tensors, inspected)) {
    recorder->DropStepsFrom(first_step);
    RecordAsCall(entry_point, log);
  }
  return status;
}

graph::Action* RecordStep(Tensors inputs, Tensors outputs, const ops::Expression* expression) {
  return recorder != nullptr ? recorder->Append(recorded_call, inputs, outputs, expression)
                             : nullptr;
}

void TensorWritten(Tensor& tensor) {
  const auto forget = [](Tensor& written) {
    context.cache.Forget(written.id);
    graph::TellPlansOfChange(written);
    if (recorder != nullptr) recorder->NoteWrite(written);
  };
  forget(tensor);
  if (tensor.twin != 0) forget(*context.tensors.Find(tensor.twin));
}

}  // namespace kernels::api
