// The one table from ids to plans. Only one runs at a time, so they all share an arena.
#pragma once

#include <cstdint>

#include "cc/graph/plan.h"

namespace kernels::graph {

Status AddPlan(Recording recording, int32_t& id);

// Null for an unknown id.
Plan* FindPlan(int32_t id);

Status RunPlan(Plan& plan, Tensors inputs, Tensors weights, Tensors outputs);

void RemovePlan(const Plan& plan);
void RemoveAllPlans();

// To be called when a tensor is written or disposed. Removes the plans whose constant it is.
void TellPlansOfChange(Tensor& tensor);

}  // namespace kernels::graph
