// Turns the raw integers of one call into checked arguments. Only generated code uses it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cc/api/support/arguments.h"

namespace kernels::api {

// Remembers the first argument that it refuses, after which its results are placeholders.
// Inputs are read before outputs, so that an output can be checked against all of them.
class Call {
 public:
  explicit Call(const char* name);
  ~Call();

  Tensor* ReadInput(const char* name, int32_t id);
  Tensor* ReadOptionalInput(const char* name, int32_t id);
  Tensor* ReadOutput(const char* name, int32_t id);
  Ints ReadInputs(const char* name, uintptr_t address, int32_t length);
  Ints ReadOutputs(const char* name, uintptr_t address, int32_t length);
  Ints ReadInts(const char* name, uintptr_t address, int32_t length);
  Shape ReadShape(const char* name, uintptr_t address, int32_t length);
  int32_t ReadInteger(const char* name, int32_t value, int32_t lowest, int32_t highest = kMaxCount);

  bool refused() const { return status_ != Status::kOk; }
  Status status() const { return status_; }

 private:
  static constexpr size_t kMaxLists = 8;

  void Refuse(Status status, const char* format, std::initializer_list<Printable> values);
  int32_t* ListStorage(size_t length);

  Status status_ = Status::kOk;

  // Lists are copied, so that nothing that the kernel writes can change one after its checks.
  std::array<int32_t, 128> short_lists_;
  size_t short_lists_used_ = 0;
  std::array<Buffer<int32_t>, kMaxLists> long_lists_;
  size_t long_lists_used_ = 0;
};

}  // namespace kernels::api
