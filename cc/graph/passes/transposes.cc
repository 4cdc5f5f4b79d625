// A model that was converted from channels first transposes before and after every convolution.
// Moved past the steps in between, those transposes meet their inverses.
#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "cc/graph/passes/passes.h"
#include "cc/ops/copy/join.h"
#include "cc/ops/copy/pad.h"

namespace kernels::graph {
namespace {

using ops::Expression;
using ops::Transposition;

// Of a value that is [batch, channels, pixels]: the one, with channels last, that it is the
// transpose of.
struct Origin {
  int32_t pixels() const { return transposition.rows; }
  int32_t channels() const { return transposition.columns; }

  ValueId id = kAbsent;
  Transposition transposition;
};

// Takes as many of the outermost `axes` as make up `size`, none of which may be padded.
bool TakeUnpadded(std::span<const PaddedAxis>& axes, int32_t size) {
  for (; size > 1 && !axes.empty(); axes = axes.subspan(1)) {
    if (axes[0].before != 0 || axes[0].after != 0 || size % axes[0].size != 0) return false;
    size /= axes[0].size;
  }
  return size == 1;
}

// Has each step that can work on the origins of its inputs do so, and transposes its results. The
// transposes that nothing reads any more are left for DropDeadSteps.
class Sinker {
 public:
  explicit Sinker(Graph& graph) : graph_(graph) {}

  Status Run() {
    RETURN_IF_ERROR(origins_.Assign(graph_.values.size(), {}));
    RETURN_IF_ERROR(aliases_.Assign(graph_.values.size(), kAbsent));
    const auto rename = [&](ValueId& id) { id = aliases_[id] != kAbsent ? aliases_[id] : id; };
    for (Step& step : std::exchange(graph_.steps, {})) {
      std::ranges::for_each(step.inputs, rename);
      RETURN_IF_ERROR(Sink(step));
    }
    std::ranges::for_each(graph_.results, rename);
    return DropDeadSteps(graph_);
  }

 private:
  Status Sink(Step& step) {
    const Action& action = *step.action;
    const auto* found =
        std::ranges::find_if(step.inputs, [&](ValueId id) { return HasOrigin(id); });
    const Origin origin = found != step.inputs.end() ? origins_[*found] : Origin{};
    if (action.transposition) {
      if (origin.id != kAbsent && origin.transposition == action.transposition->Inverse()) {
        aliases_[step.outputs[0]] = origin.id;
        return Status::kOk;
      }
      origins_[step.outputs[0]] = {step.inputs[0], *action.transposition};
    } else if (origin.id != kAbsent) {
      if (step.is_map()) return SinkMap(step, origin);
      if (!action.padding.empty()) return SinkPad(step, origin);
      if (action.piece_rows > 0) return SinkPieces(step, origin);
    }
    return Keep(step);
  }

  // Operands may also be scalars, or have a value for each channel.
  Status SinkMap(Step& step, const Origin& origin) {
    const Transposition transposition = origin.transposition;
    const size_t count = graph_.values[origin.id].count;
    if (step.expression->count() != count) return Keep(step);
    const std::array shape = {transposition.batch * origin.pixels(), origin.channels()};
    Expression sunk(count);
    std::array<ValueId, Expression::kMaxOperands> inputs;
    for (size_t i = 0; const ops::Operand& operand : step.expression->operands()) {
      const ValueId id = inputs[i] = step.inputs[i];
      if (operand.is_scalar()) {
        sunk.AddOperand(operand);
      } else if (operand.is_dense() && HasOrigin(id) &&
                 origins_[id].transposition == transposition) {
        sunk.AddOperand(operand);
        inputs[i] = origins_[id].id;
      } else if (operand.IsPerChannel(origin.channels(), origin.pixels())) {
        sunk.AddOperand(operand.dtype, Shape(std::array{shape[1]}), Shape(shape));
      } else {
        return Keep(step);
      }
      ++i;
    }
    for (const auto& [kernel, values] : step.expression->instructions())
      sunk.Apply(*kernel, values);
    std::copy_n(inputs.begin(), step.inputs.size(), step.inputs.begin());
    RETURN_IF_ERROR(step.SetExpression(sunk));
    return KeepAndTranspose(step, [&](size_t) { return transposition; });
  }

  // Only the pixels may be padded.
  Status SinkPad(Step& step, const Origin& origin) {
    constexpr size_t kMaxAxes = 8;
    const int32_t batch = origin.transposition.batch;
    const int32_t channels = origin.channels();
    std::span<const PaddedAxis> pixel_axes = step.action->padding;
    if (!TakeUnpadded(pixel_axes, batch) || !TakeUnpadded(pixel_axes, channels) ||
        pixel_axes.size() + 2 > kMaxAxes) {
      return Keep(step);
    }
    Action* pad = AddAction(step.action->name);
    if (pad == nullptr) return Status::kOutOfMemory;
    pad->padding_value = step.action->padding_value;
    RETURN_IF_ERROR(pad->padding.Append({0, batch, 0}));
    for (const PaddedAxis& axis : pixel_axes) RETURN_IF_ERROR(pad->padding.Append(axis));
    RETURN_IF_ERROR(pad->padding.Append({0, channels, 0}));
    std::array<std::array<int32_t, kMaxAxes>, 3> lists;
    for (size_t i = 0; const auto [before, size, after] : pad->padding) {
      lists[0][i] = size;
      lists[1][i] = before;
      lists[2][i++] = after;
    }
    const auto list = [&](size_t i) { return Ints(lists[i].data(), pad->padding.size()); };
    pad->op = ops::PreparePadWithConstant(graph_.values[origin.id].dtype,
                                          {Shape(list(0)), list(1), list(2)}, &pad->padding_value);
    if (pad->op == nullptr) return Status::kOutOfMemory;
    step.action = pad;
    step.inputs[0] = origin.id;
    return KeepAndTranspose(step, [&](size_t count) {
      return Transposition{batch, static_cast<int32_t>(count / batch / channels), channels};
    });
  }

  // A join or a split along the channels.
  Status SinkPieces(Step& step, const Origin& origin) {
    const int32_t batch = origin.transposition.batch;
    const int32_t pixels = origin.pixels();
    const size_t rows = static_cast<size_t>(batch) * pixels;
    const auto is_alike = [&](ValueId id) {
      return HasOrigin(id) && origins_[id].transposition.batch == batch &&
             origins_[id].pixels() == pixels;
    };
    const auto has_whole_channels = [&](ValueId id) {
      return graph_.values[id].count > 0 && graph_.values[id].count % rows == 0;
    };
    if (step.action->piece_rows != static_cast<size_t>(batch) ||
        !std::ranges::all_of(step.inputs, is_alike) ||
        !std::ranges::all_of(step.outputs, has_whole_channels)) {
      return Keep(step);
    }
    Action* copy = AddAction(step.action->name);
    if (copy == nullptr) return Status::kOutOfMemory;
    const bool joins = step.outputs.size() == 1;
    const Vector<ValueId>& pieces = joins ? step.inputs : step.outputs;
    copy->op = ops::PreparePieces(joins ? ops::Direction::kJoin : ops::Direction::kSplit,
                                  graph_.values[origin.id].dtype, rows, pieces.size(),
                                  [&](size_t i) { return graph_.values[pieces[i]].count / rows; });
    if (copy->op == nullptr) return Status::kOutOfMemory;
    step.action = copy;
    for (ValueId& id : step.inputs) id = origins_[id].id;
    return KeepAndTranspose(step, [&](size_t count) {
      return Transposition{batch, pixels, static_cast<int32_t>(count / rows)};
    });
  }

  // The step now gives its outputs with channels last. `transposition_for` takes one's count.
  Status KeepAndTranspose(Step& step, FunctionRef<Transposition(size_t)> transposition_for) {
    Vector<ValueId> wanted;
    RETURN_IF_ERROR(wanted.Assign(step.outputs));
    for (ValueId& id : step.outputs) {
      const Value& value = graph_.values[id];
      origins_[id] = {static_cast<ValueId>(graph_.values.size()), transposition_for(value.count)};
      RETURN_IF_ERROR(graph_.values.Append({Role::kTemporary, value.dtype, value.count}));
      id = origins_[id].id;
    }
    RETURN_IF_ERROR(Keep(step));
    for (const ValueId id : wanted) {
      Action* action = AddAction("Transpose");
      if (action == nullptr) return Status::kOutOfMemory;
      action->transposition = origins_[id].transposition;
      action->op = ops::PrepareTranspose(graph_.values[id].dtype, origins_[id].transposition);
      if (action->op == nullptr) return Status::kOutOfMemory;
      Step transpose{.action = action};
      RETURN_IF_ERROR(transpose.inputs.Append(origins_[id].id));
      RETURN_IF_ERROR(transpose.outputs.Append(id));
      RETURN_IF_ERROR(Keep(transpose));
    }
    return Status::kOk;
  }

  Status Keep(Step& step) { return graph_.steps.Append(std::move(step)); }

  // Null when out of memory.
  Action* AddAction(const char* name) {
    std::unique_ptr<Action> action(new Action{.name = name});
    if (action == nullptr || graph_.actions.Append(std::move(action)) != Status::kOk)
      return nullptr;
    return graph_.actions.back().get();
  }

  // The values that this pass adds have none.
  bool HasOrigin(ValueId id) const {
    return static_cast<size_t>(id) < origins_.size() && origins_[id].id != kAbsent;
  }

  Graph& graph_;
  Vector<Origin> origins_;
  // For the result of two transposes that cancel, the value that it equals.
  Vector<ValueId> aliases_;
};

int64_t TransposedBytes(const Graph& graph) {
  int64_t bytes = 0;
  for (const Step& step : graph.steps) {
    if (step.action->transposition) bytes += graph.values[step.outputs[0]].bytes();
  }
  return bytes;
}

}  // namespace

Status CancelTransposes(Graph& graph) {
  const int64_t bytes = TransposedBytes(graph);
  if (bytes == 0) return Status::kOk;
  // Moving a transpose whose result is wanted as well makes two of it, so this works on a copy.
  Graph trial;
  RETURN_IF_ERROR(trial.CopyFrom(graph));
  RETURN_IF_ERROR(Sinker(trial).Run());
  if (TransposedBytes(trial) >= bytes) return Status::kOk;
  for (size_t id = 0; id < graph.values.size(); ++id) {
    trial.values[id].storage = std::move(graph.values[id].storage);
  }
  graph = std::move(trial);
  return Status::kOk;
}

}  // namespace kernels::graph
