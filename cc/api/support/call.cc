#include "cc/api/support/call.h"

#include <emscripten/heap.h>

#include <algorithm>

#include "cc/runtime/operator_cache.h"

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

Call::Call(const char* name) {
  SetCurrentCall(name);
  ++calls;
}

Call::~Call() = default;

void Call::Refuse(Status status, const char* format, std::initializer_list<Printable> values) {
  if (!refused()) status_ = Fail(status, format, values);
}

Tensor* Call::ReadInput(const char* name, int32_t id) {
  Tensor* tensor = FindTensor(id);
  if (tensor == nullptr) {
    Refuse(Status::kUnknownTensor, "{} is {}, which is no tensor's id", {name, id});
  } else {
    tensor->last_call = calls;
  }
  return tensor;
}

Tensor* Call::ReadOptionalInput(const char* name, int32_t id) {
  return id == 0 ? nullptr : ReadInput(name, id);
}

Tensor* Call::ReadOutput(const char* name, int32_t id) {
  if (const Tensor* tensor = FindTensor(id); tensor != nullptr) {
    if (tensor->last_call == calls) {
      Refuse(Status::kInvalidArgument, "{} is {}, which aliases another argument", {name, id});
    }
    ForgetCached(*tensor);
  }
  return ReadInput(name, id);
}

Ints Call::ReadInputs(const char* name, uintptr_t address, int32_t length) {
  const Ints ids = ReadInts(name, address, length);
  for (const int32_t id : ids) ReadInput(name, id);
  return ids;
}

Ints Call::ReadOutputs(const char* name, uintptr_t address, int32_t length) {
  const Ints ids = ReadInts(name, address, length);
  for (const int32_t id : ids) ReadOutput(name, id);
  return ids;
}

int32_t* Call::ListStorage(size_t length) {
  if (length <= short_lists_.size() - short_lists_used_) {
    return short_lists_.data() + std::exchange(short_lists_used_, short_lists_used_ + length);
  }
  Buffer<int32_t>& list = long_lists_[long_lists_used_++];
  status_ = list.Allocate(length);
  return list.data();
}

Ints Call::ReadInts(const char* name, uintptr_t address, int32_t length) {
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

Shape Call::ReadShape(const char* name, uintptr_t address, int32_t length) {
  const Ints dimensions = ReadInts(name, address, length);
  if (std::ranges::any_of(dimensions, [](int32_t dimension) { return dimension < 0; })) {
    Refuse(Status::kInvalidArgument, "{} is {}, which has a negative dimension",
           {name, dimensions});
  }
  return Shape(dimensions);
}

int32_t Call::ReadInteger(const char* name, int32_t value, int32_t lowest, int32_t highest) {
  if (value >= lowest && value <= highest) return value;
  Refuse(Status::kInvalidArgument,
         highest == kMaxCount ? "{} is {}, but must be at least {}"
                              : "{} is {}, but must be from {} to {}",
         {name, value, lowest, highest});
  return lowest;
}

}  // namespace kernels::api
