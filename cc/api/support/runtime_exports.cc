// The exports that are not kernels: tensors, threads, memory and errors. docs/cwrap.md has their
// contracts.
#include <emscripten/emscripten.h>
#include <emscripten/heap.h>

#include <cmath>

#include "cc/api/support/call.h"
#include "cc/base/path_counter.h"
#include "cc/graph/plan_table.h"
#include "cc/runtime/context.h"
#include "cc/runtime/hand_over.h"

namespace kernels::api {
namespace {

using graph::plans;

// `count` is a double, so that one beyond 32 bits is refused instead of wrapped round.
Status ValidateNewTensor(int32_t dtype, double count) {
  REQUIRE(
      dtype >= 0 && dtype < std::ssize(kDTypes) && dtype != static_cast<int32_t>(DType::kString),
      "dtype is {}, but must be from 0 to {}, and not 3", dtype, kDTypes.size() - 1);
  REQUIRE(count >= 0 && count == std::floor(count), "count must be a whole number, at least 0");
  if (count <= kMaxCount) return Status::kOk;
  const double bytes = std::fmin(count * SizeOf(static_cast<DType>(dtype)), 0x1p62);
  return Fail(
      Status::kOutOfMemory,
      "out of memory: asked for {} bytes, with {} in use; a tensor holds {} elements at most",
      {static_cast<int64_t>(bytes), context.heap.bytes_in_use(), kMaxCount});
}

int64_t BytesOf(const Tensor& tensor) { return int64_t{tensor.count} * SizeOf(tensor.dtype); }

Tensor* Find(const char* call_name, int32_t id) {
  SetCurrentCall(call_name);
  Tensor* tensor = context.tensors.Find(id);
  return tensor != nullptr ? tensor : Call(call_name, &id).ReadInput("id");
}

Tensor* NewTensor(int32_t dtype, double count) {
  Tensor* tensor = context.tensors.Add(static_cast<DType>(dtype), static_cast<size_t>(count));
  if (tensor != nullptr && plans.recorder() != nullptr) plans.recorder()->NoteCreation(*tensor);
  return tensor;
}

// For whoever is to use the tensor's memory.
Status FindStored(const char* call_name, int32_t id, Tensor*& tensor) {
  tensor = Find(call_name, id);
  return tensor != nullptr ? RequireStorage(*tensor) : Status::kUnknownTensor;
}

// Its values have changed other than by a call, or may at any time.
void NoteWriteByCaller(Tensor& tensor) {
  plans.NoteWrite(tensor);
  if (plans.recorder() == nullptr) return;
  plans.recorder()->NoteWrite(tensor);
  if (const Tensor* twin = context.tensors.Find(tensor.twin)) plans.recorder()->NoteWrite(*twin);
}

PathCounter last_path{nullptr};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are C names.
extern "C" {

EMSCRIPTEN_KEEPALIVE const char* last_error() { return LastError(); }

EMSCRIPTEN_KEEPALIVE int32_t create_tensor(int32_t dtype, double count) {
  SetCurrentCall("create_tensor");
  if (ValidateNewTensor(dtype, count) != Status::kOk) return 0;
  Tensor* tensor = NewTensor(dtype, count);
  if (tensor == nullptr) return 0;
  tensor->data = Allocate(BytesOf(*tensor));
  if (tensor->data == nullptr) context.tensors.Remove(*tensor);
  return tensor->id;
}

EMSCRIPTEN_KEEPALIVE int32_t create_placeholder(int32_t dtype, double count) {
  SetCurrentCall("create_placeholder");
  if (ValidateNewTensor(dtype, count) != Status::kOk) return 0;
  const Tensor* tensor = NewTensor(dtype, count);
  return tensor != nullptr ? tensor->id : 0;
}

EMSCRIPTEN_KEEPALIVE int32_t adopt_tensor(int32_t dtype, double count, void* data) {
  SetCurrentCall("adopt_tensor");
  if (ValidateNewTensor(dtype, count) != Status::kOk) return 0;
  const auto address = reinterpret_cast<uintptr_t>(data);
  if (address == 0 || address % alignof(std::max_align_t) != 0 ||
      address + count * SizeOf(static_cast<DType>(dtype)) > emscripten_get_heap_size()) {
    static_cast<void>(
        Fail(Status::kInvalidArgument, "data is {}, which is no block from malloc", {address}));
    return 0;
  }
  Tensor* tensor = NewTensor(dtype, count);
  if (tensor == nullptr) return 0;
  context.heap.Adopt(data);
  tensor->data = data;
  return tensor->id;
}

EMSCRIPTEN_KEEPALIVE Status dispose_tensor(int32_t id) {
  Tensor* tensor = Find("dispose_tensor", id);
  if (tensor == nullptr) return Status::kUnknownTensor;
  plans.NoteDisposal(*tensor);
  context.tensors.Remove(*tensor);
  return Status::kOk;
}

EMSCRIPTEN_KEEPALIVE void* tensor_data(int32_t id) {
  Tensor* tensor = nullptr;
  return FindStored("tensor_data", id, tensor) == Status::kOk ? tensor->data : nullptr;
}

EMSCRIPTEN_KEEPALIVE int32_t tensor_count(int32_t id) {
  const Tensor* tensor = Find("tensor_count", id);
  return tensor != nullptr ? static_cast<int32_t>(tensor->count) : -1;
}

EMSCRIPTEN_KEEPALIVE int32_t tensor_dtype(int32_t id) {
  const Tensor* tensor = Find("tensor_dtype", id);
  return tensor != nullptr ? static_cast<int32_t>(tensor->dtype) : -1;
}

EMSCRIPTEN_KEEPALIVE Status tensor_read(int32_t id) {
  Tensor* tensor = Find("tensor_read", id);
  if (tensor == nullptr) return Status::kUnknownTensor;
  REQUIRE(!plans.is_building() || !plans.recorder()->Wrote(id),
          "tensor {} has not been computed, since a plan that is being built does not run", id);
  if (plans.recorder() != nullptr) plans.recorder()->NoteRead(*tensor);
  return Status::kOk;
}

EMSCRIPTEN_KEEPALIVE Status tensor_written(int32_t id) {
  Tensor* tensor = nullptr;
  RETURN_IF_ERROR(FindStored("tensor_written", id, tensor));
  NoteWriteByCaller(*tensor);
  return Status::kOk;
}

EMSCRIPTEN_KEEPALIVE Status tensor_exposed(int32_t id) {
  Tensor* tensor = nullptr;
  RETURN_IF_ERROR(FindStored("tensor_exposed", id, tensor));
  NoteWriteByCaller(*tensor);
  tensor->exposed = true;
  if (Tensor* twin = context.tensors.Find(tensor->twin)) twin->exposed = true;
  return Status::kOk;
}

EMSCRIPTEN_KEEPALIVE Status hand_over_tensor(int32_t id) {
  Tensor* tensor = Find("hand_over_tensor", id);
  if (tensor == nullptr) return Status::kUnknownTensor;
  return plans.constants().IsPinned(id) ? Status::kOk : HandOver(*tensor);
}

EMSCRIPTEN_KEEPALIVE double memory_in_use() { return context.heap.bytes_in_use(); }

EMSCRIPTEN_KEEPALIVE double memory_peak() { return context.heap.TakePeakBytes(); }

// For the tests and the benchmark: the name of the path with this number, or null after the last.
EMSCRIPTEN_KEEPALIVE const char* internal_path_name(uint32_t path) {
  return path < static_cast<uint32_t>(Path::kCount) ? NameOf(static_cast<Path>(path)) : nullptr;
}

EMSCRIPTEN_KEEPALIVE void internal_allow_path(uint32_t path, int32_t allowed) {
  if (internal_path_name(path) == nullptr) return;
  plans.NoteSettingsChange();
  context.paths.Set(static_cast<Path>(path), allowed != 0);
}

EMSCRIPTEN_KEEPALIVE void allow_winograd(int32_t allowed) {
  for (const Path path : {Path::kWinograd, Path::kWinogradLines}) {
    internal_allow_path(static_cast<uint32_t>(path), allowed);
  }
}

// For `compile`, which tells an argument from the same tensor closed over by giving it a second id.
// Returns 0 if there is no room, or if the tensor has a twin already.
EMSCRIPTEN_KEEPALIVE int32_t internal_make_twin(int32_t id) {
  Tensor* first = nullptr;
  if (FindStored("internal_make_twin", id, first) != Status::kOk || first->twin != 0) return 0;
  Tensor* twin = context.tensors.Add(first->dtype, first->count);
  if (twin == nullptr) return 0;
  // The table may have moved.
  Tensor& original = *context.tensors.Find(id);
  original.twin = twin->id;
  twin->twin = id;
  twin->data = original.data;
  twin->exposed = original.exposed;
  return twin->id;
}

// For the loader alone, which knows how many workers it has started.
EMSCRIPTEN_KEEPALIVE Status internal_set_threads(int32_t threads) {
  SetCurrentCall("internal_set_threads");
  plans.NoteSettingsChange();
  return context.threads.Start(threads);
}

// For the tests: the name of a path that calls have taken, or null, and then how often they did.
EMSCRIPTEN_KEEPALIVE const char* internal_take_path() {
  last_path = TakePathCounter();
  return last_path.name;
}

EMSCRIPTEN_KEEPALIVE double internal_path_count() { return last_path.count; }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace kernels::api
