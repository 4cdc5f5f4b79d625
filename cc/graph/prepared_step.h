#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/graph/graph.h"

namespace kernels::graph {

// A step whose path is chosen and whose weights are packed.
class PreparedStep {
 public:
  // Several steps are a chain that runs in bands.
  Status Prepare(Graph& graph, std::span<Step> steps);

  // The inputs that it still reads, with kAbsent for the others, and then the outputs.
  std::span<const ValueId> values() const { return values_; }
  int64_t scratch_bytes() const { return op_ != nullptr ? op_->scratch_bytes() : 0; }

  // `addresses` has one for each of values().
  Status Run(void* const* addresses, std::byte* scratch) const {
    const size_t output_count = values_.size() - input_count_;
    const ops::Arguments arguments{
        {addresses, input_count_}, {addresses + input_count_, output_count}, scratch};
    if (op_ == nullptr) return invocation_->Run(arguments);
    op_->Run(arguments);
    return Status::kOk;
  }

 private:
  void PrepareProduct(Graph& graph, const Step& step);

  Vector<ValueId> values_;
  size_t input_count_;
  const ops::Operator* op_;
  const Invocation* invocation_;
  ops::OperatorPtr own_op_;
};

}  // namespace kernels::graph
