#include "cc/xnn/library.h"

#include "cc/runtime/memory.h"

namespace kernels::xnn {
namespace {

// Our blocks have all the alignment that XNNPACK asks for in WebAssembly. Nothing is reallocated,
// since the operators keep their indirection buffers in a workspace of ours.
constexpr xnn_allocator kAllocator = {
    .allocate = [](void*, size_t bytes) { return Allocate(bytes); },
    .reallocate = [](void*, void*, size_t) -> void* { return nullptr; },
    .deallocate = [](void*, void* memory) { Free(memory); },
    .aligned_allocate = [](void*, size_t, size_t bytes) { return Allocate(bytes); },
    .aligned_deallocate = [](void*, void* memory) { Free(memory); },
};

}  // namespace

Status Check(xnn_status status) {
  if (status == xnn_status_success) return Status::kOk;
  // Allocate has recorded the message.
  if (status == xnn_status_out_of_memory) return Status::kOutOfMemory;
  return Fail(Status::kInvalidArgument, "XNNPACK refused the call, with its status {}",
              {static_cast<int32_t>(status)});
}

Status Initialize() { return Check(xnn_initialize(&kAllocator)); }

}  // namespace kernels::xnn
