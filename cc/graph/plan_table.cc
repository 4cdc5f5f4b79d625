#include "cc/graph/plan_table.h"

#include <algorithm>
#include <utility>

namespace kernels::graph {
namespace {

struct Entry {
  int32_t id;
  std::unique_ptr<Plan> plan;
};

// In order of their ids.
[[clang::no_destroy]] Vector<Entry> entries;
int32_t last_id = 0;

[[clang::no_destroy]] Buffer<std::byte> arena;
int64_t arena_bytes = -1;

void FreeArena() {
  arena = {};
  arena_bytes = -1;
}

void RemoveIf(FunctionRef<bool(Plan&)> unwanted) {
  const size_t count = entries.size();
  entries.EraseIf([&](const Entry& entry) { return unwanted(*entry.plan); });
  if (entries.size() == count) return;
  // The next run takes as much as it needs.
  FreeArena();
  if (entries.empty()) entries = {};
}

}  // namespace

Status AddPlan(Recording recording, int32_t& id) {
  REQUIRE(last_id < kMaxCount, "this instance has used up the ids of plans");
  std::unique_ptr<Plan> plan(new Plan);
  if (plan == nullptr) return Status::kOutOfMemory;
  RETURN_IF_ERROR(plan->Adopt(std::move(recording)));
  RETURN_IF_ERROR(entries.Append({++last_id, std::move(plan)}));
  id = last_id;
  return Status::kOk;
}

Plan* FindPlan(int32_t id) {
  const Entry* entry = std::ranges::lower_bound(entries, id, {}, &Entry::id);
  return entry != entries.end() && entry->id == id ? entry->plan.get() : nullptr;
}

Status RunPlan(Plan& plan, Tensors inputs, Tensors weights, Tensors outputs) {
  RETURN_IF_ERROR(plan.Prepare(inputs, weights, outputs));
  const Program& program = *plan.program();
  if (program.arena_bytes() > arena_bytes) {
    FreeArena();
    RETURN_IF_ERROR(arena.Allocate(program.arena_bytes()));
    arena_bytes = program.arena_bytes();
  }
  return program.Run(inputs, weights, outputs, arena.data());
}

void RemovePlan(const Plan& plan) {
  RemoveIf([&](Plan& each) { return &each == &plan; });
}

void RemoveAllPlans() {
  RemoveIf([](Plan&) { return true; });
}

void TellPlansOfChange(Tensor& tensor) {
  if (!std::exchange(tensor.in_plan, false)) return;
  RemoveIf([&](Plan& plan) { return !plan.Survives(tensor.id); });
}

}  // namespace kernels::graph
