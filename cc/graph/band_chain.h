// Runs a few convolutions in a row over bands of the image, so that what one writes is still in
// cache when the next reads it, and threads meet once for all of them.
#pragma once

#include <span>

#include "cc/graph/graph.h"
#include "cc/ops/operator.h"

namespace kernels::graph {

// Expand, depthwise and project: a block of a mobile network.
constexpr size_t kMaxChainLength = 3;

// Whether a step is a convolution that can compute a band of rows by itself, on any thread.
bool RunsInBands(const Graph& graph, const Step& step);

// Each step but the first convolves the output of the one before it. The operator takes the inputs
// of all of them in order, and ignores those outputs among them.
ops::OperatorPtr PrepareBandChain(const Graph& graph, std::span<const Step> steps);

}  // namespace kernels::graph
