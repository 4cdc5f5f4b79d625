// The last line of an entry point: runs its step, records it, or both.
#pragma once

#include <initializer_list>

#include "cc/api/support/arguments.h"
#include "cc/graph/catalogue/catalogue.h"

namespace kernels::api {

namespace op = graph::op;

// The step's operands are tensors.
Status Execute(const graph::Step& step);

Status Execute(graph::Step step, std::initializer_list<graph::Operand> inputs,
               std::initializer_list<graph::Operand> outputs);

}  // namespace kernels::api
