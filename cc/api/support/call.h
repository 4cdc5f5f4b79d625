// Turns the raw integers of one call into checked arguments. Only generated code uses it.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "cc/api/support/arguments.h"
#include "cc/runtime/small_buffer.h"

namespace kernels::api {

// Each Read takes the next of the call's words. The call remembers the first argument that it
// refuses, after which its results are placeholders. Inputs are read before outputs, so that an
// output can be checked against all of them.
class Call {
 public:
  Call(const char* name, const int32_t* words);
  ~Call();

  Tensor* ReadInput(const char* name);
  Tensor* ReadOptionalInput(const char* name);
  Tensor* ReadOutput(const char* name);
  Tensor* ReadResizedOutput(const char* name);
  Tensors ReadInputs(const char* name);
  Tensors ReadOutputs(const char* name);
  Ints ReadInts(const char* name);
  Shape ReadShape(const char* name);
  int32_t ReadInteger(const char* name, int32_t lowest = -kMaxCount - 1,
                      int32_t highest = kMaxCount);
  double ReadReal();

  bool refused() const { return status_ != Status::kOk; }
  Status status() const { return status_; }

 private:
  static constexpr size_t kMaxLists = 8;

  void Refuse(Status status, const char* format, std::initializer_list<Printable> values);
  Tensor* Find(const char* name, int32_t id, bool is_output);
  Tensors FindAll(const char* name, bool are_outputs);
  int32_t* ListStorage(size_t length);

  const int32_t* words_;
  Status status_ = Status::kOk;

  // Lists are copied, so that nothing that the kernel writes can change one after its checks.
  std::array<int32_t, 128> short_lists_;
  size_t short_lists_used_ = 0;
  std::array<Buffer<int32_t>, kMaxLists> long_lists_;
  size_t long_lists_used_ = 0;
  // One list of inputs, and one of outputs.
  std::array<SmallBuffer<Tensor*, 32>, 2> tensor_lists_;
};

// A double is two words.
constexpr int32_t LowWord(double value) { return std::bit_cast<int64_t>(value); }
constexpr int32_t HighWord(double value) { return std::bit_cast<int64_t>(value) >> 32; }

// `run` reads its arguments from the call, and passes them to the function of that name in cc/api.
struct EntryPoint {
  const char* name;
  Status (*run)(Call& call);
};

Status Invoke(const EntryPoint& entry_point, std::initializer_list<int32_t> words);

}  // namespace kernels::api
