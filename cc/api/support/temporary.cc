#include "cc/api/support/temporary.h"

#include "cc/graph/plan_table.h"
#include "cc/runtime/context.h"

namespace kernels::api {

Temporary::Temporary(DType dtype, size_t count)
    : TensorArgument(&context.tensors.AddTemporary(dtype, count), "a temporary") {}

Temporary::~Temporary() { context.tensors.Remove(*handle()); }

Status Temporary::Allocate() const {
  if (graph::plans.is_building()) return Status::kOk;
  handle()->data = kernels::Allocate(SaturatingProduct(count(), SizeOf(dtype())));
  return handle()->data != nullptr ? Status::kOk : Status::kOutOfMemory;
}

}  // namespace kernels::api
