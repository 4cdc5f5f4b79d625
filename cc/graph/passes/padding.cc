#include <algorithm>
#include <span>

#include "cc/graph/passes/passes.h"

namespace kernels::graph {
namespace {

bool IsPadded(const PaddedAxis& axis) { return axis.before > 0 || axis.after > 0; }

// Takes the innermost of `axes`, which must pad to `size`. A reshape between the two steps may have
// added or dropped axes of 1.
bool TakeAxis(std::span<const PaddedAxis>& axes, size_t size, PaddedAxis& taken) {
  taken = {0, 1, 0};
  const auto padded_size = [&] {
    return static_cast<size_t>(taken.before) + taken.size + taken.after;
  };
  while (size != 1 && padded_size() == 1 && !axes.empty()) {
    taken = axes.back();
    axes = axes.first(axes.size() - 1);
  }
  return padded_size() == size && taken.size > 0;
}

// Only padding of the window's own axes can become the window's.
bool Absorb(std::span<const PaddedAxis> axes, size_t channels, Window& window) {
  PaddedAxis taken{};
  if (!TakeAxis(axes, channels, taken) || IsPadded(taken)) return false;
  for (WindowAxis* axis : {&window.columns, &window.rows, &window.planes}) {
    if (!TakeAxis(axes, axis->in, taken)) return false;
    axis->in = taken.size;
    axis->pad += taken.before;
  }
  return std::ranges::none_of(axes, IsPadded);
}

}  // namespace

Status FoldPadding(Graph& graph) {
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (Step& step : graph.steps) {
    const size_t channels = step.is_product() ? step.action->product->shape.in_channels : 0;
    const Step* pad = channels > 0 ? uses.Writer(step.inputs[0]) : nullptr;
    if (pad == nullptr || pad->action->padding.empty() || pad->action->padding_value != 0) continue;
    Window window = step.window;
    if (!Absorb(pad->action->padding, channels, window)) continue;
    step.window = window;
    step.inputs[0] = pad->inputs[0];
  }
  return DropDeadSteps(graph);
}

}  // namespace kernels::graph
