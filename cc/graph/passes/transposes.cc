// A model that was converted from channels first transposes before and after every convolution.
// Moved past the steps in between, those transposes meet their inverses.
#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "cc/graph/catalogue/catalogue.h"
#include "cc/graph/passes/passes.h"
#include "cc/ops/copy/transpose.h"

namespace kernels::graph {
namespace {

using ops::Transposition;

std::optional<Transposition> TranspositionOf(const Step& step) {
  if (step.op != &op::kTranspose) return std::nullopt;
  return ops::AsTransposition(step.input().shape, step.list);
}

// Of a value that is [batch, channels, pixels]: the one, with channels last, that it is the
// transpose of.
struct Origin {
  int32_t batch() const { return transposition.batch; }
  int32_t pixels() const { return transposition.rows; }
  int32_t channels() const { return transposition.columns; }

  ValueId id = kAbsent;
  Transposition transposition;
};

// Moves `axis` past as many axes of a pad as make up `size`, none of which may be padded.
bool SkipUnpadded(const Step& pad, size_t& axis, int32_t size) {
  for (; size > 1 && axis < pad.list.size(); ++axis) {
    const int32_t extent = pad.input().shape[axis];
    if (extent != pad.output().shape[axis] || size % extent != 0) return false;
    size /= extent;
  }
  return size == 1;
}

// Has each step that can work on the origins of its inputs do so, and transposes its results. The
// transposes that nothing reads any more are left for DropDeadSteps.
class Sinker {
 public:
  explicit Sinker(Graph& graph) : graph_(graph) {}

  // Appends to the graph what takes the place of `steps`.
  Status Run(std::span<const Step> steps) {
    RETURN_IF_ERROR(origins_.Assign(graph_.values.size(), {}));
    RETURN_IF_ERROR(aliases_.Assign(graph_.values.size(), kAbsent));
    const auto rename = [&](ValueId& id) { id = aliases_[id] != kAbsent ? aliases_[id] : id; };
    for (const Step& step : steps) {
      RETURN_IF_ERROR(inputs_.Assign(step.inputs));
      RETURN_IF_ERROR(outputs_.Assign(step.outputs));
      for (Operand& input : inputs_) rename(input.value);
      step_ = step;
      step_.inputs = inputs_;
      step_.outputs = outputs_;
      bool sank = false;
      RETURN_IF_ERROR(Sink(sank));
      if (sank) continue;
      const bool is_unchanged =
          std::ranges::equal(step.inputs, inputs_, {}, &Operand::value, &Operand::value);
      RETURN_IF_ERROR(is_unchanged ? graph_.steps.Append(step) : graph_.Append(step_));
    }
    std::ranges::for_each(graph_.results, rename);
    return DropDeadSteps(graph_);
  }

 private:
  Status Sink(bool& sank) {
    const Operand* found =
        std::ranges::find_if(inputs_, [&](const Operand& input) { return HasOrigin(input); });
    const Origin origin = found != inputs_.end() ? origins_[found->value] : Origin{};
    if (const std::optional<Transposition> transposition = TranspositionOf(step_)) {
      sank = origin.id != kAbsent && origin.transposition == transposition->Inverse();
      if (sank) aliases_[step_.output().value] = origin.id;
      origins_[step_.output().value] = {step_.input().value, *transposition};
      return Status::kOk;
    }
    if (origin.id == kAbsent) return Status::kOk;
    if (step_.op == &op::kMap && (sank = FitsMap(origin))) return SinkMap(origin);
    if (step_.op == &op::kPad) return SinkPad(origin, sank);
    const bool has_pieces = step_.op == &op::kJoin || step_.op == &op::kSplit;
    return has_pieces && (sank = FitsPieces(origin)) ? SinkPieces(origin) : Status::kOk;
  }

  bool IsTransposedLike(const Operand& operand, const Origin& origin) const {
    return operand.is_dense() && HasOrigin(operand) &&
           origins_[operand.value].transposition == origin.transposition;
  }

  // Operands may also be scalars, or have a value for each channel.
  bool FitsMap(const Origin& origin) const {
    const auto fits = [&](const Operand& operand) {
      return operand.count() == 1 || IsTransposedLike(operand, origin) ||
             operand.IsPerChannel(origin.channels(), origin.pixels());
    };
    return step_.output().count() == graph_.values[origin.id].count &&
           std::ranges::all_of(inputs_, fits);
  }

  Status SinkMap(const Origin& origin) {
    const std::array dimensions = {origin.batch(), origin.pixels(), origin.channels()};
    const Shape shape(dimensions);
    for (Operand& input : inputs_) {
      const bool is_transposed = IsTransposedLike(input, origin);
      if (is_transposed) input.value = origins_[input.value].id;
      input.shape = shape.Axes(is_transposed ? 0 : input.count() > 1 ? 2 : 3, 3);
      input.broadcast = shape;
    }
    outputs_[0].shape = shape;
    return AppendAndTranspose([&](size_t) { return origin.transposition; });
  }

  // Only the pixels may be padded.
  Status SinkPad(const Origin& origin, bool& sank) {
    constexpr size_t kMaxAxes = 8;
    size_t first = 0;
    sank = SkipUnpadded(step_, first, origin.batch()) &&
           SkipUnpadded(step_, first, origin.channels()) &&
           step_.list.size() - first + 2 <= kMaxAxes;
    if (!sank) return Status::kOk;
    using List = std::array<int32_t, kMaxAxes>;
    const auto with_channels_last = [&](Ints list, int32_t of_batch, int32_t of_channels,
                                        List& to) {
      to[0] = of_batch;
      *std::ranges::copy(list.subspan(first), to.begin() + 1).out = of_channels;
      return Shape(Ints(to.data(), list.size() - first + 2));
    };
    std::array<List, 3> lists;
    step_.list = with_channels_last(step_.list, 0, 0, lists[0]);
    inputs_[0].value = origin.id;
    inputs_[0].shape =
        with_channels_last(inputs_[0].shape, origin.batch(), origin.channels(), lists[1]);
    outputs_[0].shape =
        with_channels_last(outputs_[0].shape, origin.batch(), origin.channels(), lists[2]);
    return AppendAndTranspose([&](size_t count) {
      const auto pixels = static_cast<int32_t>(count / origin.batch() / origin.channels());
      return Transposition{origin.batch(), pixels, origin.channels()};
    });
  }

  // A join or a split along the channels.
  bool FitsPieces(const Origin& origin) const {
    const auto is_alike = [&](const Operand& input) {
      return HasOrigin(input) && origins_[input.value].batch() == origin.batch() &&
             origins_[input.value].pixels() == origin.pixels();
    };
    const auto has_whole_channels = [&](const Operand& output) {
      return output.count() > 0 && output.shape[1] % origin.pixels() == 0;
    };
    return step_.input().shape[0] == origin.batch() && std::ranges::all_of(inputs_, is_alike) &&
           std::ranges::all_of(outputs_, has_whole_channels);
  }

  Status SinkPieces(const Origin& origin) {
    const int32_t rows = origin.batch() * origin.pixels();
    Vector<std::array<int32_t, 2>> shapes;
    RETURN_IF_ERROR(shapes.Reserve(inputs_.size() + outputs_.size()));
    for (Vector<Operand>* operands : {&inputs_, &outputs_}) {
      for (Operand& operand : *operands) {
        RETURN_IF_ERROR(shapes.Append({rows, operand.shape[1] / origin.pixels()}));
        operand.shape = Shape(shapes.back());
      }
    }
    for (Operand& input : inputs_) input.value = origins_[input.value].id;
    return AppendAndTranspose([&](size_t count) {
      return Transposition{origin.batch(), origin.pixels(), static_cast<int32_t>(count / rows)};
    });
  }

  // The step now gives its outputs with channels last. `transposition_for` takes one's count.
  Status AppendAndTranspose(FunctionRef<Transposition(size_t)> transposition_for) {
    Vector<ValueId> wanted;
    for (Operand& output : outputs_) {
      RETURN_IF_ERROR(wanted.Append(output.value));
      RETURN_IF_ERROR(graph_.AddValue(Role::kTemporary, output));
      origins_[wanted.back()] = {output.value, transposition_for(output.count())};
    }
    RETURN_IF_ERROR(graph_.Append(step_));
    for (const ValueId id : wanted) {
      static constexpr std::array kSwap = {0, 2, 1};
      const auto [batch, pixels, channels] = origins_[id].transposition;
      const std::array from = {batch, pixels, channels};
      const std::array to = {batch, channels, pixels};
      const Operand input{origins_[id].id, graph_.values[id].dtype, Shape(from)};
      const Operand output{id, input.dtype, Shape(to)};
      RETURN_IF_ERROR(graph_.Append(
          {.op = &op::kTranspose, .list = kSwap, .inputs = {&input, 1}, .outputs = {&output, 1}}));
    }
    return Status::kOk;
  }

  // The values that this pass adds have none.
  bool HasOrigin(const Operand& operand) const {
    return static_cast<size_t>(operand.value) < origins_.size() &&
           origins_[operand.value].id != kAbsent;
  }

  Graph& graph_;
  Vector<Origin> origins_;
  // For the result of two transposes that cancel, the value that it equals.
  Vector<ValueId> aliases_;
  // The step in hand, and its operands.
  Step step_;
  Vector<Operand> inputs_;
  Vector<Operand> outputs_;
};

int64_t TransposedBytes(const Graph& graph) {
  int64_t bytes = 0;
  for (const Step& step : graph.steps) {
    if (TranspositionOf(step)) bytes += graph.values[step.output().value].bytes();
  }
  return bytes;
}

}  // namespace

Status CancelTransposes(Graph& graph) {
  const int64_t bytes = TransposedBytes(graph);
  if (bytes == 0) return Status::kOk;
  // Moving a transpose whose result is wanted as well makes two of it, so this may be undone.
  Vector<Step> steps = std::move(graph.steps);
  Vector<ValueId> results;
  RETURN_IF_ERROR(results.Assign(graph.results));
  RETURN_IF_ERROR(graph.steps.Reserve(steps.size()));
  RETURN_IF_ERROR(Sinker(graph).Run(steps));
  if (TransposedBytes(graph) < bytes) {
    COUNT_PATH("pass/transposes");
  } else {
    graph.steps = std::move(steps);
    graph.results = std::move(results);
  }
  return Status::kOk;
}

}  // namespace kernels::graph
