#include "cc/api/support/call.h"

#include <emscripten/heap.h>

#include <algorithm>

#include "cc/graph/plan_table.h"
#include "cc/runtime/context.h"
#include "cc/runtime/hand_over.h"

namespace kernels::api {
namespace {

// The caller may point anywhere in the heap, which is no fault of ours for the sanitizer to report.
[[clang::no_sanitize("address"), clang::no_builtin]] void CopyFromHeap(uintptr_t address,
                                                                       int32_t length,
                                                                       int32_t* to) {
  const auto* from =
      reinterpret_cast<const int32_t*>(address);  // NOLINT(performance-no-int-to-ptr)
  for (int32_t i = 0; i < length; ++i) to[i] = from[i];
}

}  // namespace

Call::Call(const char* name, const int32_t* words) : words_(words) {
  SetCurrentCall(name);
  ++context.calls;
}

Call::~Call() = default;

void Call::Refuse(Status status, const char* format, std::initializer_list<Printable> values) {
  if (!refused()) status_ = Fail(status, format, values);
}

Tensor* Call::Find(const char* name, int32_t id, bool is_output) {
  Tensor* tensor = context.tensors.Find(id);
  if (tensor == nullptr) {
    Refuse(Status::kUnknownTensor, "{} is {}, which is no tensor's id", {name, id});
    return nullptr;
  }
  const Tensor* twin = context.tensors.Find(tensor->twin);
  const auto is_argument = [](const Tensor* each) {
    return each != nullptr && each->last_call == context.calls;
  };
  if (is_output && (is_argument(tensor) || is_argument(twin))) {
    Refuse(Status::kInvalidArgument, "{} is {}, which aliases another argument", {name, id});
  }
  tensor->last_call = context.calls;
  return tensor;
}

void Call::Remember(Tensors tensors, bool are_outputs) {
  arguments_[argument_count_++] = tensors;
  if (!are_outputs) input_count_ = argument_count_;
}

Tensor* Call::ReadTensor(const char* name, bool is_output, bool is_optional) {
  const int32_t id = *words_++;
  if (is_optional && id == 0) return nullptr;
  Tensor*& tensor = lone_tensors_[argument_count_];
  tensor = Find(name, id, is_output);
  Remember({&tensor, 1}, is_output);
  return tensor;
}

Tensors Call::ReadTensors(const char* name, bool are_outputs) {
  const Ints ids = ReadInts(name);
  auto& list = tensor_lists_[tensor_lists_used_++];
  if (!refused()) status_ = list.Allocate(ids.size());
  if (refused()) return {};
  std::ranges::transform(ids, list.data(), [&](int32_t id) { return Find(name, id, are_outputs); });
  Remember({list.data(), ids.size()}, are_outputs);
  return {list.data(), ids.size()};
}

Tensor* Call::ReadInput(const char* name) { return ReadTensor(name, false); }

Tensor* Call::ReadOptionalInput(const char* name) { return ReadTensor(name, false, true); }

Tensor* Call::ReadOutput(const char* name) { return ReadTensor(name, true); }

Tensor* Call::ReadResizedOutput(const char* name) {
  resizes_output_ = true;
  return ReadOutput(name);
}

Tensors Call::ReadInputs(const char* name) { return ReadTensors(name, false); }

Tensors Call::ReadOutputs(const char* name) { return ReadTensors(name, true); }

int32_t* Call::ListStorage(size_t length) {
  if (length <= short_lists_.size() - short_lists_used_) {
    return short_lists_.data() + std::exchange(short_lists_used_, short_lists_used_ + length);
  }
  Buffer<int32_t>& list = long_lists_[long_lists_used_++];
  status_ = list.Allocate(length);
  return list.data();
}

Ints Call::ReadInts(const char* name) {
  const auto address = static_cast<uintptr_t>(*words_++);
  const int32_t length = *words_++;
  if (length == 0) return {};
  const uint64_t end = address + uint64_t{sizeof(int32_t)} * length;
  if (length < 0 || address == 0 || address % sizeof(int32_t) != 0 ||
      end > emscripten_get_heap_size()) {
    Refuse(Status::kInvalidArgument,
           "{} is {} with {}_length {}, which is no aligned list inside the heap",
           {name, address, name, length});
  }
  int32_t* copy = refused() ? nullptr : ListStorage(length);
  if (copy == nullptr) return {};
  CopyFromHeap(address, length, copy);
  return {copy, static_cast<size_t>(length)};
}

Shape Call::ReadShape(const char* name) {
  const Ints dimensions = ReadInts(name);
  if (std::ranges::any_of(dimensions, [](int32_t dimension) { return dimension < 0; })) {
    Refuse(Status::kInvalidArgument, "{} is {}, which has a negative dimension",
           {name, dimensions});
  }
  return Shape(dimensions);
}

int32_t Call::ReadInteger(const char* name, int32_t lowest, int32_t highest) {
  const int32_t value = *words_++;
  if (value >= lowest && value <= highest) return value;
  Refuse(Status::kInvalidArgument,
         highest == kMaxCount ? "{} is {}, but must be at least {}"
                              : "{} is {}, but must be from {} to {}",
         {name, value, lowest, highest});
  return lowest;
}

double Call::ReadReal() {
  return std::bit_cast<double>(std::array{ReadInteger(""), ReadInteger("")});
}

// A call whose output's size depends on the data can be no step, and works on the tensors itself.
Status Call::Ready() {
  if (refused() || !resizes_output_) return status_;
  if (graph::plans.recorder() != nullptr)
    graph::plans.recorder()->GiveUp(graph::Obstacle::kDataDependentSize);
  REQUIRE(!graph::plans.is_building(),
          "the size of its output depends on the data, so it can be no part of a plan");
  for (const Tensors tensors : std::span(arguments_).first(argument_count_)) {
    for (Tensor* tensor : tensors) RETURN_IF_ERROR(RequireStorage(*tensor));
  }
  return Status::kOk;
}

void Call::NoteOutputsWritten() const {
  for (size_t i = input_count_; i < argument_count_; ++i) {
    for (Tensor* output : arguments_[i]) graph::plans.NoteWrite(*output);
  }
}

Status Invoke(const EntryPoint& entry_point, std::initializer_list<int32_t> words) {
  graph::Recorder* recorder = graph::plans.recorder();
  if (recorder != nullptr) recorder->NoteCall(entry_point.name);
  Call call(entry_point.name, words.begin());
  const Status status = entry_point.run(call);
  if (status == Status::kOk && !graph::plans.is_building()) call.NoteOutputsWritten();
  if (status != Status::kOk && recorder != nullptr) recorder->GiveUp(graph::Obstacle::kRefusedCall);
  return status;
}

}  // namespace kernels::api
