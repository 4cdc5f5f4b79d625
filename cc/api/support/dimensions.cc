#include "cc/api/support/dimensions.h"

namespace kernels::api {

Status Dimensions::Generate(size_t length, FunctionRef<int32_t(size_t)> entry_at) {
  RETURN_IF_ERROR(storage_.Allocate(length));
  for (size_t i = 0; i < length; ++i) storage_.data()[i] = entry_at(i);
  shape_ = Shape(Ints(storage_.data(), length));
  return Status::kOk;
}

Status Dimensions::Join(Ints outer, Ints inner) {
  return Generate(outer.size() + inner.size(),
                  [&](size_t i) { return i < outer.size() ? outer[i] : inner[i - outer.size()]; });
}

}  // namespace kernels::api
