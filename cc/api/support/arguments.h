// The tensor arguments of entry points, and the checks that they match the geometry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "cc/base/arithmetic.h"
#include "cc/base/dtype.h"
#include "cc/base/shape.h"
#include "cc/base/status.h"
#include "cc/graph/step.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/tensor.h"

namespace kernels::api {

using Flag = bool;
using Real = double;

// One factor of a tensor's expected size: a dimension, or a whole shape.
struct Extent {
  // NOLINTBEGIN(google-explicit-constructor)
  Extent(int64_t dimension) : count(dimension) {}
  Extent(Shape shape) : count(shape.count()) {}
  // NOLINTEND(google-explicit-constructor)

  int64_t count;
};

// A tensor that has been looked up, with the name of its argument for messages.
class TensorArgument {
 public:
  TensorArgument(Tensor* tensor, const char* name) : tensor_(tensor), name_(name) {}

  const char* name() const { return name_; }
  // Null for an optional input that is absent.
  Tensor* handle() const { return tensor_; }
  DType dtype() const { return tensor_->dtype; }
  size_t count() const { return tensor_->count; }

  // As the operand of a step, which refers to `shape`.
  graph::Operand As(Shape shape) const { return {tensor_->id, dtype(), shape}; }
  graph::Operand As(std::initializer_list<int32_t> shape) const { return As(Shape(shape)); }

  Status RequireDType(DType dtype) const;
  Status RequireDType(std::initializer_list<DType> allowed) const;
  // See REQUIRE_TENSOR.
  Status Require(DType dtype, const char* extent_names,
                 std::initializer_list<Extent> extents) const;

 private:
  Tensor* tensor_;
  const char* name_;
};

class Input : public TensorArgument {
 public:
  using TensorArgument::TensorArgument;

  // Only an entry point that has a ResizedOutput looks at values. Any other makes steps.
  template <typename T = float>
  const T* data() const {
    return static_cast<const T*>(handle()->data);
  }
};

// False when its id is 0.
class OptionalInput : public Input {
 public:
  using Input::Input;

  explicit operator bool() const { return handle() != nullptr; }
};

// Never the same tensor as another argument.
class Output : public TensorArgument {
 public:
  using TensorArgument::TensorArgument;

  template <typename T = float>
  T* data() const {
    return static_cast<T*>(handle()->data);
  }
};

// An output whose size depends on the data. The caller passes a tensor of the right dtype and any
// size, and reads its count and address again afterwards.
class ResizedOutput : public TensorArgument {
 public:
  using TensorArgument::TensorArgument;

  // Cannot fail: call it last, so that a refused call changes nothing.
  template <typename T>
  void Adopt(Buffer<T>& values, size_t count) const {
    Replace(values.Release(), count);
  }

 private:
  void Replace(void* data, size_t count) const;
};

template <typename Argument>
class TensorList {
 public:
  TensorList(Tensors tensors, const char* name) : tensors_(tensors), name_(name) {}

  size_t size() const { return tensors_.size(); }
  Argument operator[](size_t index) const { return {tensors_[index], name_}; }

 private:
  Tensors tensors_;
  const char* name_;
};

using Inputs = TensorList<Input>;
using Outputs = TensorList<Output>;

}  // namespace kernels::api

// Refuses the call unless `tensor` has `dtype` and exactly as many elements as the dimensions and
// shapes that follow multiply to. The message quotes them by name.
#define REQUIRE_TENSOR(tensor, dtype, ...) \
  RETURN_IF_ERROR((tensor).Require(dtype, #__VA_ARGS__, {__VA_ARGS__}))
