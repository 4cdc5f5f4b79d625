#pragma once

#include <cstdint>
#include <memory>

#include "cc/graph/graph.h"

namespace kernels::graph {

// A graph as it was recorded, before any pass.
struct Recording {
  // Whether both made the same calls, on the same constants.
  bool Matches(const Recording& other) const;

  Graph graph;
  Vector<std::unique_ptr<Action>> actions;
  // Each call's entry point, attributes and values, in order.
  Vector<int32_t> trace;
};

}  // namespace kernels::graph
