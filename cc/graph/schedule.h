// The last changes to a graph, which say where its results go and which steps run together.
#pragma once

#include "cc/graph/graph.h"

namespace kernels::graph {

// Gives each result a value of its own with Role::kOutput, written after any step that may fail.
Status BindResults(Graph& graph);

// Puts convolutions that pass large images on next to each other. `feeds_bands` says of each value
// whether it goes to the next step band by band, and is never stored whole.
Status ChainBands(Graph& graph, Vector<bool>& feeds_bands);

}  // namespace kernels::graph
