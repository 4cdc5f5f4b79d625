// The last line of an entry point: runs a prepared operator on the call's tensors.
#pragma once

#include <initializer_list>

#include "cc/api/support/arguments.h"
#include "cc/base/function_ref.h"
#include "cc/ops/operator.h"

namespace kernels::graph {
struct Action;
}  // namespace kernels::graph

namespace kernels::api {

// Brings the scratch, and runs `op`. During a recording the operator is then kept as the call's
// step.
Status Execute(ops::OperatorPtr op, Tensors inputs, Tensors outputs);

// The same, where `describe` tells the passes of a plan what the operator does.
Status Execute(ops::OperatorPtr op, Tensors inputs, Tensors outputs,
               FunctionRef<Status(graph::Action&)> describe);

// The same for up to eight tensors in all.
Status Execute(ops::OperatorPtr op, std::initializer_list<Input> inputs,
               std::initializer_list<Output> outputs);

}  // namespace kernels::api
