// A recording, and the program that is made of it when it is first needed.
#pragma once

#include <cstdint>
#include <memory>

#include "cc/graph/program.h"
#include "cc/graph/recording.h"
#include "cc/runtime/tensor.h"

namespace kernels::graph {

class Plan : public HeapObject {
 public:
  Status Adopt(Recording recording);

  const Recording& recording() const { return recording_; }
  // Null until the first run, and after a change of the weights that it had folded.
  const Program* program() const { return program_.get(); }

  // Checks the tensors against the recording's, and readies the program for these weights.
  Status Prepare(Tensors inputs, Tensors weights, Tensors outputs);

  // Hears that a tensor has been written or disposed. Returns false if that was a constant, without
  // which the plan cannot run.
  bool Survives(int32_t changed_tensor);

 private:
  Status RequireLike(const char* name, Tensors tensors, const Vector<ValueId>& recorded) const;
  void FollowWeights(Tensors weights);

  Recording recording_;
  std::unique_ptr<Program> program_;

  // The weights of the last run, with 0 for those that have changed since.
  Vector<int32_t> weight_ids_;
  bool folds_weights_ = true;
  // Weights that have changed are folded again after `patience_` runs without a change.
  int32_t steady_runs_ = 0;
  int32_t patience_ = 1;
};

}  // namespace kernels::graph
