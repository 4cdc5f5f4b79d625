// Builds a Recording from calls as they run. Nothing here fails a call: a recorder that cannot go
// on gives up, and says why when it is finished.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "cc/base/shape.h"
#include "cc/graph/recording.h"
#include "cc/runtime/tensor.h"

namespace kernels::graph {

class Recorder : public HeapObject {
 public:
  Recorder();

  // What befalls tensors between calls. One that is made during the recording, and that no step
  // writes, holds an upload: the plan keeps a copy of it.
  void NoteCreation(Tensor& tensor) const;
  void NoteRead(Tensor& tensor);
  void NoteWrite(Tensor& tensor);
  void NoteDisposal(Tensor& tensor);

  void Trace(int32_t word) { Check(recording_.trace.Append(word)); }

  // Adds a step that has just run, with an empty action. Returns null once it has given up.
  Action* Append(const char* name, Tensors inputs, Tensors outputs,
                 const ops::Expression* expression = nullptr);

  size_t step_count() const { return recording_.graph.steps.size(); }
  void DropStepsFrom(size_t first) { recording_.graph.steps.Truncate(first); }

  // Whether the tensor of this id, which may be gone, has been read as it was at the start.
  bool Uses(int32_t id) const { return FindSource(id) != kAbsent; }

  // `reason` is a literal that follows "the recording cannot be replayed: ".
  void GiveUp(const char* reason);
  // Gives up unless `status` is kOk.
  bool Check(Status status);

  // Any other tensor that was read as it was at the start is a constant.
  Status Finish(Ints inputs, Ints weights, Tensors outputs, Recording& recording);

 private:
  // What is known of a value only while recording.
  struct Notes {
    // The id of the tensor that held it before any step did.
    int32_t source = 0;
    bool was_read = false;
    // Whether that tensor has since been written or disposed, or may be at any time.
    bool changed = false;
  };

  bool has_given_up() const { return status_ != Status::kOk; }
  bool HasValue(const Tensor& tensor) const;
  ValueId FindSource(int32_t id) const;
  Status AddValue(Tensor& tensor, Role role);
  Status ValueOf(Tensor* tensor, ValueId& id);
  Status AppendStep(Step step, Tensors inputs, Tensors outputs);
  Status DeclareArguments(const char* name, Ints ids, Role role, Vector<ValueId>& list);
  Status RequireReplayable();

  uint32_t serial_;
  Recording recording_;
  Vector<Notes> notes_;
  Status status_ = Status::kOk;
  const char* reason_ = nullptr;
};

}  // namespace kernels::graph
