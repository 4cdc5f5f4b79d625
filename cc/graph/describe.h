#pragma once

#include "cc/graph/graph.h"

namespace kernels::graph {

// Appends a line for the step. A value is a letter for its role and its number:
//
//   t7[3136] = FusedConv2D(in1, c2) | Add(%0, c3) | Relu(%1)
//
// `%0` is the result of a step's first part, `%1` that of its second, and `#` a number that is part
// of the step. The number of elements is in brackets.
Status DescribeStep(const Graph& graph, const Step& step, bool in_bands, Vector<char>& text);

}  // namespace kernels::graph
