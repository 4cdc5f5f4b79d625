// The last line of an entry point: runs a prepared operator on the call's tensors.
#pragma once

#include <initializer_list>

#include "cc/api/support/arguments.h"
#include "cc/ops/operator.h"

namespace kernels::api {

// Brings the scratch, and runs `op`. During a recording the operator is then kept as the call's
// step.
Status Execute(ops::OperatorPtr op, Tensors inputs, Tensors outputs);

// The same for up to eight tensors in all.
Status Execute(ops::OperatorPtr op, std::initializer_list<Input> inputs,
               std::initializer_list<Output> outputs);

inline Status Execute(ops::OperatorPtr op, Inputs inputs, Output out) {
  Tensor* const output = out.handle();
  return Execute(std::move(op), inputs.handles(), Tensors(&output, 1));
}

inline Status Execute(ops::OperatorPtr op, Input x, Outputs outputs) {
  Tensor* const input = x.handle();
  return Execute(std::move(op), Tensors(&input, 1), outputs.handles());
}

}  // namespace kernels::api
