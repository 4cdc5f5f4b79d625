// Makes a graph of calls as they come. Nothing here fails a call: a recorder that cannot go on
// gives up, and says why when it is finished.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/shape.h"
#include "cc/graph/graph.h"
#include "cc/graph/obstacle.h"
#include "cc/runtime/tensor.h"

namespace kernels::graph {

class Recorder : public HeapObject {
 public:
  // While it `builds`, calls are only appended. Otherwise they run as well.
  explicit Recorder(bool builds);

  bool builds() const { return builds_; }
  Obstacle obstacle() const { return obstacle_; }
  // What giving up would free, apart from constants. 0 while it is at work itself.
  int64_t idle_bytes() const { return is_busy_ ? 0 : graph_.bytes(); }

  // What befalls tensors between calls. One that is made during the recording, and that no step
  // writes, holds an upload: the plan keeps a copy of it.
  void NoteCreation(const Tensor& tensor);
  void NoteRead(const Tensor& tensor);
  void NoteWrite(const Tensor& tensor);

  // Names the entry point whose steps follow.
  void NoteCall(const char* name) { caller_ = name; }
  // Its operands are tensors.
  void Append(Step step);

  // Whether the tensor of this id, which may be gone, has been read as it was at the start.
  bool Uses(int32_t id) const;
  // Whether a step has written it.
  bool Wrote(int32_t id) const;

  void GiveUp(Obstacle obstacle);

  // Any other tensor that was read as it was at the start is a constant.
  Status Finish(Ints inputs, Ints weights, Tensors outputs, Graph& graph);

 private:
  // What is known of a tensor.
  struct Entry {
    int32_t id = 0;
    // What it holds now, and what it held before any step wrote it, if that was read.
    ValueId value = kAbsent;
    ValueId source = kAbsent;
    bool is_new = false;
  };

  Entry& SlotOf(int32_t id) const;
  Status EntryOf(int32_t id, Entry*& entry);
  void Try(FunctionRef<Status()> work);
  Status AddSource(const Tensor& tensor, Entry& entry);
  Status ValueOf(const Tensor& tensor, ValueId& id);
  Status DeclareArguments(const char* name, Ints ids, Role role, Vector<ValueId>& list);
  Status RequireConstants();
  Status RequireUnread();
  Status Refuse(Obstacle obstacle);

  bool builds_;
  bool is_busy_ = false;
  Obstacle obstacle_ = Obstacle::kNone;
  const char* caller_ = nullptr;
  Graph graph_;
  // A hash table, at most half full.
  Vector<Entry> entries_;
  size_t entry_count_ = 0;
  // The values that the caller has looked at.
  Vector<ValueId> read_;
};

}  // namespace kernels::graph
