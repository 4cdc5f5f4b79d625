// Where calls meet the recorder of cc/graph.
#pragma once

#include <cstdint>
#include <memory>

#include "cc/api/support/call.h"
#include "cc/graph/recorder.h"

namespace kernels::api {

// Null unless a recording is under way.
std::unique_ptr<graph::Recorder>& ActiveRecorder();

// Runs a call during a recording. An entry point that leaves all values to its operators becomes
// their steps. One that looks at values itself becomes a step that calls it again.
Status InvokeAndRecord(const EntryPoint& entry_point, const int32_t* words);

// Brings the scratch and runs `op`, for callers that record a step of their own. Null stands for
// Status::kOutOfMemory.
Status Run(const ops::Operator* op, Tensors inputs, Tensors outputs);

// Adds a step for what the running entry point has just computed. Null unless that is recorded.
graph::Action* RecordStep(Tensors inputs, Tensors outputs,
                          const ops::Expression* expression = nullptr);

// To be called when a tensor's values have changed, or may change at any time, other than by a
// call.
void TensorWritten(Tensor& tensor);

}  // namespace kernels::api
