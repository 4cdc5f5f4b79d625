#include "cc/api/support/call.h"

#include <emscripten/heap.h>

#include <algorithm>

#include "cc/api/support/recording.h"
#include "cc/graph/plan_table.h"
#include "cc/runtime/context.h"
#include "cc/runtime/weight_cache.h"

namespace kernels::api {
namespace {

uint64_t calls = 0;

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
  ++calls;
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
  if (is_output) {
    for (Tensor* written :
         {tensor, tensor->twin != 0 ? context.tensors.Find(tensor->twin) : nullptr}) {
      if (written == nullptr) break;
      if (written->last_call == calls) {
        Refuse(Status::kInvalidArgument, "{} is {}, which aliases another argument", {name, id});
      }
      context.cache.Forget(written->id);
      if (written->in_plan) graph::TellPlansOfChange(*written);
    }
  }
  tensor->last_call = calls;
  tensor->inspected = false;
  return tensor;
}

void Call::Log(int32_t attribute) {
  if (log_ != nullptr && log_->status == Status::kOk)
    log_->status = log_->attributes.Append(attribute);
}

Tensor* Call::Log(Tensor* tensor, bool is_output) {
  if (log_ == nullptr || log_->status != Status::kOk) return tensor;
  log_->status = log_->tensors.Append(tensor);
  if (!is_output) ++log_->input_count;
  return tensor;
}

Tensor* Call::ReadTensor(const char* name, bool is_output, bool is_optional) {
  if (repeated_tensors_ != nullptr) return *repeated_tensors_++;
  const int32_t id = *words_++;
  return Log(is_optional && id == 0 ? nullptr : Find(name, id, is_output), is_output);
}

Tensors Call::ReadTensors(const char* name, bool are_outputs) {
  if (repeated_tensors_ != nullptr) {
    const size_t length = *words_++;
    return {std::exchange(repeated_tensors_, repeated_tensors_ + length), length};
  }
  const Ints ids = CopyList(name);
  auto& list = tensor_lists_[tensor_lists_used_++];
  if (!refused()) status_ = list.Allocate(ids.size());
  if (refused()) return {};
  Log(ids.size());
  std::ranges::transform(ids, list.data(),
                         [&](int32_t id) { return Log(Find(name, id, are_outputs), are_outputs); });
  return {list.data(), ids.size()};
}

Tensor* Call::ReadInput(const char* name) { return ReadTensor(name, false); }

Tensor* Call::ReadOptionalInput(const char* name) { return ReadTensor(name, false, true); }

Tensor* Call::ReadOutput(const char* name) { return ReadTensor(name, true); }

Tensor* Call::ReadResizedOutput(const char* name) {
  if (log_ != nullptr) log_->resizes_output = true;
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

Ints Call::CopyList(const char* name) {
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

Ints Call::ReadInts(const char* name) {
  if (repeated_tensors_ != nullptr) {
    const size_t length = *words_++;
    return {std::exchange(words_, words_ + length), length};
  }
  const Ints list = CopyList(name);
  if (log_ == nullptr) return list;
  Log(list.size());
  for (const int32_t number : list) Log(number);
  return list;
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
  Log(value);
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

Status Invoke(const EntryPoint& entry_point, std::initializer_list<int32_t> words) {
  if (ActiveRecorder() != nullptr) return InvokeAndRecord(entry_point, words.begin());
  Call call(entry_point.name, words.begin());
  return entry_point.run(call);
}

}  // namespace kernels::api
