// An operator that runs as a part of another, within that one's scratch.
#pragma once

#include <cstddef>
#include <utility>

#include "cc/ops/operator.h"

namespace kernels::ops {

class NestedOperator {
 public:
  Status Adopt(OperatorPtr op, ScratchLayout& scratch) {
    if (op == nullptr) return Status::kOutOfMemory;
    scratch_ = scratch.Add<std::byte>(op->scratch_bytes());
    op_ = std::move(op);
    return Status::kOk;
  }

  // `arguments.scratch` is that of the outer operator.
  void Run(const Arguments& arguments) const {
    op_->Run({arguments.inputs, arguments.outputs, scratch_.In(arguments.scratch)});
  }

  bool ReadsWeights() const { return op_->ReadsWeights(); }

 private:
  OperatorPtr op_;
  ScratchArray<std::byte> scratch_;
};

}  // namespace kernels::ops
