// All the plans of an instance, and what they share: their constants, one arena, and one budget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "cc/graph/constant.h"
#include "cc/graph/plan.h"
#include "cc/graph/recorder.h"
#include "cc/runtime/heap.h"

namespace kernels::graph {

class PlanTable final : public Reclaimable {
 public:
  ConstantTable& constants() { return constants_; }

  // Null unless a recording is under way.
  Recorder* recorder() const { return recorder_.get(); }
  bool is_building() const { return recorder_ != nullptr && recorder_->builds(); }
  Status BeginRecording(bool builds);
  std::unique_ptr<Recorder> EndRecording() { return std::move(recorder_); }

  // An `expendable` plan goes altogether when its room is needed. Any other loses only its program,
  // and makes that again.
  Status Add(Graph recording, Ints weights, bool expendable, int32_t& id);
  // Null for an unknown id.
  Plan* Find(int32_t id) const;
  // False for an unknown id. That of a plan which went with a constant is known until then.
  bool Remove(int32_t id);
  // These take the id of a plan that exists.
  Status Run(int32_t id, Tensors inputs, Tensors weights, Tensors outputs);
  // Empty until it has run, and null when out of memory.
  const char* Describe(int32_t id);

  // The tensor's packed copies go, and so do the plans whose constant it is.
  void NoteDisposal(const Tensor& tensor);
  // The same, for its twin too.
  void NoteWrite(Tensor& tensor);
  // To be called when a setting changes by which operators choose their path or size their scratch.
  void NoteSettingsChange();

  // All that plans hold, which the budget bounds.
  int64_t bytes() const;
  // How many expendable plans have gone for want of room.
  uint32_t evictions() const { return evictions_; }

  // How often the passes run. Only tests change it.
  int32_t rounds_of_passes = 1;
  // Whether a run notes how long each step takes.
  bool times_steps = false;

  int64_t ReclaimableBytes() const override;
  bool GiveWay() override;

 private:
  struct Entry {
    int32_t id;
    bool expendable;
    uint64_t last_use;
    std::unique_ptr<Plan> plan;
    // Then the plan is empty.
    bool has_lost_constant = false;
  };

  Entry* EntryOf(int32_t id) const;
  bool RemoveIf(FunctionRef<bool(const Entry&)> unwanted);
  Status ReserveArena(int64_t bytes);
  bool FreeArena();
  bool EvictStalest();
  void KeepToBudget();

  ConstantTable constants_;
  std::unique_ptr<Recorder> recorder_;
  // In order of their ids.
  Vector<Entry> entries_;
  int32_t last_id_ = 0;
  uint64_t clock_ = 0;
  uint32_t evictions_ = 0;
  // The plan that is being added, run or described, which does not give way.
  int32_t busy_id_ = 0;

  // Only one plan runs at a time.
  Buffer<std::byte> arena_;
  int64_t arena_bytes_ = 0;
};

extern PlanTable plans;

}  // namespace kernels::graph
