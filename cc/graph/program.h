// A graph after its passes, with each step prepared and its memory laid out.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/graph/graph.h"
#include "cc/graph/prepared_step.h"
#include "cc/runtime/tensor.h"

namespace kernels::graph {

class Program : public HeapObject {
 public:
  // The weights are constants if `fixed_weights` has their tensors, and inputs if it is empty.
  // `source` outlives the program.
  Status Prepare(const Graph& source, Tensors fixed_weights);

  // The tensors fit the graph's, and `arena` has arena_bytes().
  Status Run(Tensors inputs, Tensors weights, Tensors outputs, std::byte* arena) const;

  size_t step_count() const { return steps_.size(); }
  int64_t arena_bytes() const { return arena_bytes_; }
  // Of the constants that it has computed, and the scaled weights that it has packed.
  int64_t constant_bytes() const { return constant_bytes_; }
  // A line for each step, and a zero byte at the end.
  const char* description() const { return description_.begin(); }

 private:
  struct PlacedStep {
    PreparedStep step;
    size_t scratch_offset;
  };

  struct Temporary {
    ValueId id;
    size_t offset;
  };

  Status LayOut();

  Graph graph_;
  Vector<PlacedStep> steps_;
  Vector<Temporary> temporaries_;
  int64_t arena_bytes_ = 0;
  int64_t constant_bytes_ = 0;
  Vector<char> description_;
  // Of each value, and of those of the step that is running.
  Vector<void*> addresses_;
  Vector<void*> step_addresses_;
};

}  // namespace kernels::graph
