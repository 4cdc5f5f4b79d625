// A graph after its passes, with each step prepared and its memory laid out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cc/graph/graph.h"
#include "cc/runtime/tensor.h"

namespace kernels::graph {

class Program : public HeapObject {
 public:
  // The weights are constants if `fixed_weights` has their tensors, and inputs if it is empty.
  // `source` outlives the program.
  Status Prepare(const Graph& source, Tensors fixed_weights);

  // The tensors fit the graph's, and `arena` has arena_bytes().
  Status Run(Tensors inputs, Tensors weights, Tensors outputs, std::byte* arena);

  const Graph& graph() const { return graph_; }
  bool has_run() const { return has_run_; }
  size_t task_count() const { return tasks_.size(); }
  // As of the last run that was timed.
  double task_ms(size_t index) const { return tasks_[index].ms; }
  int64_t arena_bytes() const { return arena_bytes_; }
  // Of the folded constants that it uses, whether plain or packed. Other programs may share them.
  int64_t folded_bytes() const { return folded_bytes_; }
  // Of its graph and its operators.
  int64_t own_bytes() const;

  // A line for each step, and a zero byte at the end. Null when out of memory.
  const char* Describe();

 private:
  // A prepared step, or a chain of them that runs in bands.
  struct Task {
    std::span<const Step> steps;
    ops::OperatorPtr op;
    // Its inputs, and then its outputs, are the next so many of `operands_`.
    size_t input_count;
    size_t output_count;
    size_t scratch_offset;
    double ms = 0;
  };

  struct Temporary {
    ValueId id;
    size_t offset;
  };

  Status PrepareTask(std::span<const Step> steps);
  ops::OperatorPtr PrepareOperator(std::span<const Step> steps);
  Status AddOperand(ValueId id);
  Status LayOut();

  Graph graph_;
  Vector<Task> tasks_;
  // With kAbsent for what an operator does not read.
  Vector<ValueId> operands_;
  Vector<Pin> constants_;
  Vector<Temporary> temporaries_;
  // Of each value, and of the operands of the task that is running.
  Vector<void*> addresses_;
  Vector<void*> task_addresses_;
  Vector<char> description_;
  int64_t arena_bytes_ = 0;
  int64_t folded_bytes_ = 0;
  int64_t operator_bytes_ = 0;
  bool has_run_ = false;
};

}  // namespace kernels::graph
