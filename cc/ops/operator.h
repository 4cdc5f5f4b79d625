// Prepare, then run. A function such as PreparePool picks the path for a geometry, packs weights
// and lays out scratch; it may run out of memory. The Operator that it returns only computes.
//
// An eager call runs its operator once. A plan keeps it and runs it on other tensors, so an
// operator holds no pointer to a tensor or to anything else of the call that made it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "cc/base/check.h"
#include "cc/base/path_counter.h"
#include "cc/ops/scratch.h"
#include "cc/runtime/memory.h"

namespace kernels::ops {

// The memory of one run. An output overlaps nothing else, and an absent input is null.
struct Arguments {
  template <typename T = float>
  const T* input(size_t index = 0) const {
    DCHECK(index < inputs.size());
    return static_cast<const T*>(inputs[index]);
  }

  template <typename T = float>
  T* output(size_t index = 0) const {
    DCHECK(index < outputs.size());
    return static_cast<T*>(outputs[index]);
  }

  std::span<const void* const> inputs;
  std::span<void* const> outputs;
  // Uninitialised, and aligned for vectors.
  std::byte* scratch;
};

class Operator : public HeapObject {
 public:
  virtual ~Operator() = default;

  // Cannot fail, and does not allocate.
  virtual void Run(const Arguments& arguments) const = 0;

  // False once the operator has packed all that it needs of its weights, the second input. A plan
  // then frees weights that it made itself, and passes null for them.
  virtual bool ReadsWeights() const { return true; }

  int64_t scratch_bytes() const { return scratch_.bytes(); }

 protected:
  ScratchLayout& scratch() { return scratch_; }

 private:
  ScratchLayout scratch_;
};

// Null stands for Status::kOutOfMemory, whose message has been recorded.
using OperatorPtr = std::unique_ptr<Operator>;

// Makes an operator of a class whose `Status Prepare(arguments...)` does what can fail.
template <typename Class, typename... Args>
OperatorPtr Prepare(const Args&... arguments) {
  std::unique_ptr<Class> made(new Class);
  if (made == nullptr || made->Prepare(arguments...) != Status::kOk) return nullptr;
  return made;
}

// Makes an operator of a lambda that takes Arguments, and captures by value.
template <typename Body>
OperatorPtr MakeOperator(const ScratchLayout& layout, Body body) {
  class Lambda final : public Operator {
   public:
    Lambda(const ScratchLayout& layout, Body&& body) : body_(std::move(body)) {
      scratch() = layout;
    }
    void Run(const Arguments& arguments) const override { body_(arguments); }

   private:
    Body body_;
  };
  return OperatorPtr(new Lambda(layout, std::move(body)));
}

template <typename Body>
OperatorPtr MakeOperator(Body body) {
  return MakeOperator({}, std::move(body));
}

}  // namespace kernels::ops
