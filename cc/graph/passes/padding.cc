#include <algorithm>
#include <array>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/passes/passes.h"

namespace kernels::graph {
namespace {

// Goes through the axes of a pad from the innermost outwards.
class PaddedAxes {
 public:
  explicit PaddedAxes(const Step& pad) : pad_(pad), left_(pad.list.size()) {}

  // Takes the next axis, which must pad to `size`, and changes that to the size before the padding.
  // A reshape between the two steps may have added or dropped axes of 1.
  bool Take(int32_t& size, int32_t& padding) {
    if (size == 1) return true;
    while (left_ > 0 && pad_.output().shape[left_ - 1] == 1) --left_;
    if (left_ == 0 || pad_.output().shape[left_ - 1] != size) return false;
    size = pad_.input().shape[--left_];
    padding += pad_.list[left_];
    return true;
  }

  bool RestIsUnpadded() const {
    return std::ranges::equal(pad_.input().shape.first(left_), pad_.output().shape.first(left_));
  }

 private:
  const Step& pad_;
  size_t left_;
};

// Only padding of the window's own axes can become the window's.
bool Absorb(const Step& pad, ops::Convolution& conv) {
  PaddedAxes axes(pad);
  auto channels = static_cast<int32_t>(conv.in_channels);
  int32_t padding = 0;
  if (!axes.Take(channels, padding) || static_cast<size_t>(channels) != conv.in_channels)
    return false;
  for (WindowAxis* axis : {&conv.window.columns, &conv.window.rows, &conv.window.planes}) {
    if (!axes.Take(axis->in, axis->pad)) return false;
  }
  return axes.RestIsUnpadded();
}

}  // namespace

Status FoldPadding(Graph& graph) {
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (Step& step : graph.steps) {
    Step* pad = step.op->convolves ? uses.Writer(step.input().value) : nullptr;
    if (pad == nullptr || pad->op != &op::kPad || op::kPad.Of(*pad) != 0) continue;
    auto conv = step.attributes.As<ops::Convolution>();
    if (conv.layout != Layout::kNhwc || pad->input().count() == 0 || !Absorb(*pad, conv)) continue;
    COUNT_PATH("pass/padding");
    std::array<Operand, 1 + ops::Expression::kMaxOperands> inputs;
    std::ranges::copy(step.inputs, inputs.begin());
    inputs[0] = pad->input();
    Step wider = step;
    wider.attributes = Attributes(conv);
    wider.inputs = {inputs.data(), step.inputs.size()};
    RETURN_IF_ERROR(graph.Replace(step, wider));
    const ValueId padded = pad->output().value;
    if (!Mentions(step.inputs, padded) && --uses.Readers(padded) == 0) pad->op = nullptr;
  }
  return Status::kOk;
}

}  // namespace kernels::graph
