#include "cc/graph/plan_table.h"

#include <algorithm>
#include <utility>

#include "cc/runtime/context.h"

namespace kernels::graph {
namespace {

// The packed weights that plans use count too, and may fill the cache's 512 MiB. This leaves plans
// that share such weights room for the rest.
constexpr int64_t kBudgetBytes = int64_t{768} << 20;

}  // namespace

[[clang::no_destroy]] PlanTable plans;

Status PlanTable::BeginRecording(bool builds) {
  REQUIRE(recorder_ == nullptr, "a recording is already under way");
  context.heap.SetLastResort(*this);
  recorder_.reset(new Recorder(builds));
  return recorder_ != nullptr ? Status::kOk : Status::kOutOfMemory;
}

Status PlanTable::Add(Graph recording, Ints weights, bool expendable, int32_t& id) {
  REQUIRE(last_id_ < kMaxCount, "this instance has used up the ids of plans");
  std::unique_ptr<Plan> plan(new Plan);
  if (plan == nullptr) return Status::kOutOfMemory;
  RETURN_IF_ERROR(plan->Adopt(std::move(recording), weights));
  RETURN_IF_ERROR(entries_.Append({last_id_ + 1, expendable, ++clock_, std::move(plan)}));
  id = busy_id_ = ++last_id_;
  KeepToBudget();
  busy_id_ = 0;
  return Status::kOk;
}

PlanTable::Entry* PlanTable::EntryOf(int32_t id) const {
  Entry* entry = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return entry != entries_.end() && entry->id == id ? entry : nullptr;
}

Plan* PlanTable::Find(int32_t id) const {
  const Entry* entry = EntryOf(id);
  return entry != nullptr && !entry->has_lost_constant ? entry->plan.get() : nullptr;
}

Status PlanTable::Run(int32_t id, Tensors inputs, Tensors weights, Tensors outputs) {
  Entry& entry = *EntryOf(id);
  entry.last_use = ++clock_;
  Plan& plan = *entry.plan;
  busy_id_ = id;
  Status status = plan.Prepare(inputs, weights, outputs);
  if (status == Status::kOk) {
    Program& program = *plan.program();
    const bool grows = !program.has_run() || program.arena_bytes() > arena_bytes_;
    status = ReserveArena(program.arena_bytes());
    if (status == Status::kOk) {
      status = program.Run(inputs, weights, outputs, arena_.data());
      if (grows) KeepToBudget();
    } else {
      // What it has packed should not stand in the way of whatever the caller does instead.
      plan.DropProgram();
    }
  }
  busy_id_ = 0;
  return status;
}

const char* PlanTable::Describe(int32_t id) {
  Program* program = Find(id)->program();
  busy_id_ = id;
  const char* text = program != nullptr ? program->Describe() : "";
  busy_id_ = 0;
  return text;
}

bool PlanTable::RemoveIf(FunctionRef<bool(const Entry&)> unwanted) {
  const size_t count = entries_.size();
  entries_.EraseIf(unwanted);
  if (entries_.size() == count) return false;
  // The next run takes as much as it needs.
  FreeArena();
  if (entries_.empty()) entries_ = {};
  return true;
}

bool PlanTable::Remove(int32_t id) {
  return RemoveIf([&](const Entry& entry) { return entry.id == id; });
}

void PlanTable::NoteWrite(Tensor& tensor) {
  for (Tensor* written : {&tensor, context.tensors.Find(tensor.twin)}) {
    if (written == nullptr) break;
    ++written->writes;
    NoteDisposal(*written);
  }
}

void PlanTable::NoteDisposal(const Tensor& tensor) {
  context.cache.Forget(tensor.id);
  if (!constants_.MarkStale(tensor.id)) return;
  for (Entry& entry : entries_) {
    Plan& plan = *entry.plan;
    if (plan.program() != nullptr && plan.program()->graph().HasStaleConstant()) plan.DropProgram();
    if (!plan.recording().HasStaleConstant()) continue;
    plan = {};
    entry.has_lost_constant = true;
    FreeArena();
  }
  RemoveIf([](const Entry& entry) { return entry.has_lost_constant && entry.expendable; });
}

void PlanTable::NoteSettingsChange() {
  for (const Entry& entry : entries_) entry.plan->DropProgram();
  FreeArena();
  if (recorder_ != nullptr) recorder_->GiveUp(Obstacle::kChangesSetting);
}

Status PlanTable::ReserveArena(int64_t bytes) {
  if (arena_.data() != nullptr && bytes <= arena_bytes_) return Status::kOk;
  FreeArena();
  Buffer<std::byte> arena;
  RETURN_IF_ERROR(arena.Allocate(bytes));
  arena_ = std::move(arena);
  arena_bytes_ = bytes;
  return Status::kOk;
}

bool PlanTable::FreeArena() {
  arena_bytes_ = 0;
  return std::exchange(arena_, {}).data() != nullptr;
}

bool PlanTable::EvictStalest() {
  const Entry* stalest = nullptr;
  for (const Entry& entry : entries_) {
    if (entry.id == busy_id_ || (!entry.expendable && entry.plan->program() == nullptr)) continue;
    if (stalest == nullptr || entry.last_use < stalest->last_use) stalest = &entry;
  }
  if (stalest == nullptr) return false;
  stalest->plan->DropProgram();
  if (!stalest->expendable) return true;
  ++evictions_;
  Remove(stalest->id);
  return true;
}

// The arena goes first, as it costs nothing to have again.
void PlanTable::KeepToBudget() {
  while (bytes() > kBudgetBytes && (FreeArena() || EvictStalest())) {
  }
}

int64_t PlanTable::bytes() const {
  int64_t bytes = arena_bytes_ + constants_.bytes() + context.cache.shared_bytes();
  for (const Entry& entry : entries_) bytes += entry.plan->bytes();
  return bytes;
}

// At most: some of it may be the busy plan's.
int64_t PlanTable::ReclaimableBytes() const {
  return bytes() + (recorder_ != nullptr ? recorder_->idle_bytes() : 0);
}

bool PlanTable::GiveWay() {
  if (FreeArena() || EvictStalest()) return true;
  // A recording must not fail a call that would work without it. One that only builds runs none.
  if (recorder_ == nullptr || recorder_->builds() || recorder_->idle_bytes() == 0) return false;
  recorder_->GiveUp(Obstacle::kOutOfMemory);
  return true;
}

}  // namespace kernels::graph
