// A recording, and the program that is made of it when it is first needed.
#pragma once

#include <cstdint>
#include <memory>

#include "cc/graph/program.h"
#include "cc/runtime/tensor.h"

namespace kernels::graph {

class Plan : public HeapObject {
 public:
  // `weights` are the ids of the tensors that it was recorded with.
  Status Adopt(Graph recording, Ints weights);

  const Graph& recording() const { return recording_; }
  // Null until the first run, and whenever it has been dropped since.
  Program* program() const { return program_.get(); }
  void DropProgram() { program_.reset(); }

  // Of the plan itself, without what it shares with others.
  int64_t bytes() const;

  // Frees the packed copies of its tensors, but for those that some plan is using.
  void TrimPackedWeights() const;

  // Checks the tensors against the recording's, and readies the program for these weights.
  Status Prepare(Tensors inputs, Tensors weights, Tensors outputs);

 private:
  // Tells one state of a tensor from any other.
  struct Version {
    int32_t id;
    uint32_t writes;

    bool operator==(const Version&) const = default;
  };

  Status RequireLike(const char* name, Tensors tensors, const Vector<ValueId>& recorded) const;
  Status RequireNoConstant(Tensors outputs) const;
  void FollowWeights(Tensors weights);

  Graph recording_;
  std::unique_ptr<Program> program_;

  // As of the last run.
  Vector<Version> weights_;
  bool folds_weights_ = true;
  // Weights that have changed are folded again after `patience_` runs without a change.
  int32_t steady_runs_ = 0;
  int32_t patience_ = 1;
};

}  // namespace kernels::graph
