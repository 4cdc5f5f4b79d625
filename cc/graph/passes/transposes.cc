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

// The parts of a value that is [batch, channels, pixels], from the innermost outwards.
enum : uint8_t { kPixels, kChannels, kBatch };
using Parts = std::array<int32_t, 3>;

Parts PartsOf(const Origin& origin) { return {origin.pixels(), origin.channels(), origin.batch()}; }

// The sizes of a map's operand in each part: that of the result, or 1. None if it varies along only
// some of a part.
std::optional<Parts> PartsOf(const Operand& operand, const Origin& origin) {
  const Parts whole = PartsOf(origin);
  Parts own = {1, 1, 1};
  size_t part = kPixels;
  int32_t left = whole[part];
  for (int32_t axis = 0; axis < operand.broadcast.rank(); ++axis) {
    const bool varies = operand.shape.FromInnermost(axis) != 1;
    // An axis may span several parts, and a part several axes.
    for (int32_t extent = operand.broadcast.FromInnermost(axis); extent > 1;) {
      while (left == 1) left = whole[++part];
      const int32_t shared = std::min(extent, left);
      if (std::max(extent, left) % shared != 0) return std::nullopt;
      if (varies) own[part] *= shared;
      extent /= shared;
      left /= shared;
    }
  }
  for (part = kPixels; part <= kBatch; ++part) {
    if (own[part] != 1 && own[part] != whole[part]) return std::nullopt;
  }
  return own;
}

// Moves `axis` past as many axes as make up `size`.
bool Skip(Shape shape, size_t& axis, int32_t size) {
  for (; size > 1 && axis < shape.size() && size % shape[axis] == 0; ++axis) size /= shape[axis];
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
    RETURN_IF_ERROR(transposes_.Assign(graph_.values.size(), {}));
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
    const auto is_whole = [&](const Operand& input) {
      return HasOrigin(input) && (step_.op != &op::kMap || input.is_dense());
    };
    const Operand* found = std::ranges::find_if(inputs_, is_whole);
    const Origin origin = found != inputs_.end() ? origins_[found->value] : Origin{};
    if (const std::optional<Transposition> transposition = TranspositionOf(step_)) {
      const ValueId source = step_.input().value;
      const ValueId result = step_.output().value;
      const ValueId same = FindTransposed(source, transposition->Inverse());
      sank = same != kAbsent;
      if (sank) aliases_[result] = same;
      origins_[result] = {source, *transposition};
      if (!sank && static_cast<size_t>(source) < transposes_.size())
        transposes_[source] = {result, transposition->Inverse()};
      return Status::kOk;
    }
    if (origin.id == kAbsent) return Status::kOk;
    if (GoesByAxes()) return SinkByAxes(origin, sank);
    const bool has_pieces = step_.op == &op::kJoin || step_.op == &op::kSplit;
    sank = has_pieces ? FitsPieces(origin) : step_.op == &op::kMap && FitsMap(origin);
    if (!sank) return Status::kOk;
    return has_pieces ? SinkPieces(origin) : SinkMap(origin);
  }

  // The value of which `id` is this transposition, if there is one yet.
  ValueId FindTransposed(ValueId id, const Transposition& transposition) const {
    if (static_cast<size_t>(id) >= origins_.size()) return kAbsent;
    for (const Origin& other : {origins_[id], transposes_[id]}) {
      if (other.id != kAbsent && other.transposition == transposition) return other.id;
    }
    return kAbsent;
  }

  static Transposition TranspositionFor(const Parts& parts) {
    return {parts[kBatch], parts[kPixels], parts[kChannels]};
  }

  // An operand that varies along both the channels and the pixels must be at hand as an origin.
  bool FitsMap(const Origin& origin) const {
    const auto fits = [&](const Operand& operand) {
      const std::optional<Parts> parts = PartsOf(operand, origin);
      return parts && (std::min((*parts)[kPixels], (*parts)[kChannels]) == 1 ||
                       FindTransposed(operand.value, TranspositionFor(*parts)) != kAbsent);
    };
    return std::ranges::all_of(inputs_, fits);
  }

  Status SinkMap(const Origin& origin) {
    using Dimensions = std::array<int32_t, 3>;
    const Dimensions whole = {origin.batch(), origin.pixels(), origin.channels()};
    std::array<Dimensions, ops::Expression::kMaxOperands> shapes;
    for (size_t i = 0; Operand& input : inputs_) {
      const Parts parts = PartsOf(input, origin).value_or(Parts{});
      const ValueId source = FindTransposed(input.value, TranspositionFor(parts));
      if (source != kAbsent) input.value = source;
      input.shape = Shape(shapes[i++] = {parts[kBatch], parts[kPixels], parts[kChannels]});
      input.broadcast = Shape(whole);
    }
    outputs_[0].shape = Shape(whole);
    return AppendAndTranspose([&](size_t) { return origin.transposition; });
  }

  // Whether the step treats each axis on its own, by as many entries of its list.
  bool GoesByAxes() const {
    const Op* op = step_.op;
    return (op == &op::kPad || op == &op::kMirrorPad || op == &op::kSlice || op == &op::kReduce) &&
           step_.input().shape.size() == step_.output().shape.size();
  }

  // Moves the axes of the channels to the end of each list.
  Status SinkByAxes(const Origin& origin, bool& sank) {
    const Shape in = step_.input().shape;
    const Shape out = step_.output().shape;
    size_t channels = 0;
    if (!Skip(in, channels, origin.batch())) return Status::kOk;
    size_t pixels = channels;
    if (!Skip(in, pixels, origin.channels())) return Status::kOk;
    sank = true;
    std::array<Vector<int32_t>, 3> lists;
    for (size_t i = 0; const Ints list : {step_.list, Ints(in), Ints(out)}) {
      const size_t fields = list.size() / in.size();
      RETURN_IF_ERROR(lists[i].Assign(list));
      int32_t* first = lists[i].begin();
      std::rotate(first + channels * fields, first + pixels * fields, lists[i++].end());
    }
    step_.list = lists[0];
    inputs_[0] = {origin.id, inputs_[0].dtype, Shape(lists[1])};
    outputs_[0].shape = Shape(lists[2]);
    const auto count = [&](size_t begin, size_t end) {
      return static_cast<int32_t>(Shape(out.subspan(begin, end - begin)).count());
    };
    const Transposition after{count(0, channels), count(pixels, out.size()),
                              count(channels, pixels)};
    if (std::min(after.rows, after.columns) == 1) return graph_.Append(step_);
    return AppendAndTranspose([&](size_t) { return after; });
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
  // For a value that a step transposes, the result, of which it is in turn the transpose.
  Vector<Origin> transposes_;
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
