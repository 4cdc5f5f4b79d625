#include "cc/api/support/arguments.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "cc/runtime/context.h"

namespace kernels::api {
namespace {

// "window.in_h" in the source is the argument "in_h" to the caller.
void AppendWithoutQualifiers(std::string_view names) {
  for (size_t i = 0; i < names.size(); ++i) {
    const size_t word_end = names.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", i);
    const bool is_field = word_end != std::string_view::npos && names[word_end] == '.' &&
                          names.find('(', word_end) >= names.find(',', word_end);
    if (is_field) {
      i = word_end;
    } else {
      AppendToError("{}", {std::array{names[i], '\0'}.data()});
    }
  }
}

}  // namespace

Status TensorArgument::RequireDType(DType dtype) const { return RequireDType({dtype}); }

Status TensorArgument::RequireDType(std::initializer_list<DType> allowed) const {
  if (std::ranges::any_of(allowed, [&](DType one) { return one == dtype(); })) return Status::kOk;
  const Status status =
      Fail(Status::kWrongDType, "{} has dtype {}, but must be", {name_, NameOf(dtype())});
  for (const DType& one : allowed) {
    AppendToError(&one == allowed.begin() ? " {}" : " or {}", {NameOf(one)});
  }
  return status;
}

Status TensorArgument::Require(DType dtype, const char* extent_names,
                               std::initializer_list<Extent> extents) const {
  RETURN_IF_ERROR(RequireDType(dtype));
  int64_t expected = 1;
  bool negative = false;
  for (const Extent extent : extents) {
    expected = SaturatingProduct(expected, extent.count);
    negative |= extent.count < 0;
  }
  if (!negative && expected == static_cast<int64_t>(count())) return Status::kOk;

  const Status status =
      Fail(Status::kInvalidArgument, "{} has {} elements, which does not fit [", {name_, count()});
  AppendWithoutQualifiers(extent_names);
  for (const Extent& extent : extents) {
    AppendToError(&extent == extents.begin() ? "] = {}" : " x {}", {extent.count});
  }
  return status;
}

void ResizedOutput::Replace(void* data, size_t count) const {
  context.tensors.ReleaseData(*handle());
  handle()->data = data;
  handle()->count = count;
}

}  // namespace kernels::api
