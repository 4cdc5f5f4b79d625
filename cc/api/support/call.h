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

  // To be called once all is read. Refuses the call if any argument was.
  Status Ready();
  // To be called once the call has succeeded, since one that is refused changes nothing.
  void NoteOutputsWritten() const;

 private:
  static constexpr size_t kMaxLists = 8;
  static constexpr size_t kMaxTensorArguments = 12;

  bool refused() const { return status_ != Status::kOk; }
  void Refuse(Status status, const char* format, std::initializer_list<Printable> values);
  Tensor* Find(const char* name, int32_t id, bool is_output);
  Tensor* ReadTensor(const char* name, bool is_output, bool is_optional = false);
  Tensors ReadTensors(const char* name, bool are_outputs);
  void Remember(Tensors tensors, bool are_outputs);
  int32_t* ListStorage(size_t length);

  const int32_t* words_;
  Status status_ = Status::kOk;

  // The tensors of each argument that has any: the inputs, and then the outputs.
  std::array<Tensors, kMaxTensorArguments> arguments_;
  std::array<Tensor*, kMaxTensorArguments> lone_tensors_;
  size_t argument_count_ = 0;
  size_t input_count_ = 0;
  bool resizes_output_ = false;

  // Lists are copied, so that nothing that the kernel writes can change one after its checks.
  std::array<int32_t, 128> short_lists_;
  size_t short_lists_used_ = 0;
  std::array<Buffer<int32_t>, kMaxLists> long_lists_;
  size_t long_lists_used_ = 0;
  std::array<SmallBuffer<Tensor*, 32>, 3> tensor_lists_;
  size_t tensor_lists_used_ = 0;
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
