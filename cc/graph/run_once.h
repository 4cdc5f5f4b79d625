// Runs a step by itself, as an eager call does and as constant folding does.
#pragma once

#include <cstddef>

#include "cc/base/function_ref.h"
#include "cc/graph/op.h"

namespace kernels::graph {

// Refuses the values of the step's indices, if it has any that are out of range.
Status Check(const Step& step, const ops::Arguments& arguments);

// Prepares, checks and runs it. `locate` gives the address of each input and then each output, by
// their position, but is not asked for absent ones or for weights that have been packed.
Status RunOnce(const Step& step, const Weights& weights,
               FunctionRef<Status(size_t position, const Operand&, void*& address)> locate);

}  // namespace kernels::graph
