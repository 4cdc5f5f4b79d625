// A function as a list of steps, in which each value is written once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "cc/base/dtype.h"
#include "cc/graph/action.h"
#include "cc/ops/elementwise/expression.h"
#include "cc/runtime/vector.h"

namespace kernels::graph {

// An index into Graph::values.
using ValueId = int32_t;

// The first value of every graph. It stands for an absent input, and its address is null.
constexpr ValueId kAbsent = 0;

enum class Role : uint8_t {
  kConstant,
  // Each run brings these. A weight is expected to stay the same for many runs.
  kInput,
  kWeight,
  kOutput,
  // Lives in the arena.
  kTemporary,
};

struct Value {
  int64_t bytes() const { return int64_t{count} * SizeOf(dtype); }

  Role role;
  DType dtype;
  size_t count;
  // A constant's elements. They are in the tensor of the id `tensor`, or else belong to the plan.
  const void* data = nullptr;
  int32_t tensor = 0;
  Buffer<std::byte> storage = {};
};

struct BoxedExpression : HeapObject, ops::Expression {
  explicit BoxedExpression(const ops::Expression& expression) : Expression(expression) {}
};

struct Step {
  bool is_map() const { return expression != nullptr && action->product == nullptr; }
  bool is_product() const { return action->product != nullptr; }
  bool takes_fusion() const { return is_product() && action->product->shape.takes_fusion(); }
  bool may_fail() const { return action->invocation != nullptr; }

  // Where among the inputs the expression's operands start. A product's first operand is its own
  // result, whose place there the weights have.
  size_t first_operand() const { return is_product() ? 1 : 0; }

  Status SetExpression(const ops::Expression& from);

  // Null once a pass has removed the step.
  const Action* action;
  Vector<ValueId> inputs;
  Vector<ValueId> outputs;
  // What a map computes, or the fusion of a product.
  std::unique_ptr<BoxedExpression> expression;
  // A product's window, and the constant by which each channel's weights are to be multiplied.
  Window window;
  ValueId weight_scales = kAbsent;
  // Whether its output goes to the next step band by band, and is never stored whole.
  bool feeds_bands = false;
};

struct Graph {
  // The copy refers to the constants of `source`.
  Status CopyFrom(const Graph& source);

  // Adds an uninitialised constant of float32, and gives its elements.
  Status AddConstant(size_t count, ValueId& id, float*& elements);

  bool IsConstant(ValueId id) const { return values[id].role == Role::kConstant; }

  void EraseRemovedSteps();

  Vector<Value> values;
  Vector<Step> steps;
  // In the order of the arguments of a run.
  Vector<ValueId> inputs;
  Vector<ValueId> weights;
  Vector<ValueId> results;
  // Those that passes have made. The others belong to the recording.
  Vector<std::unique_ptr<Action>> actions;
};

// Who writes and who reads each value.
class Uses {
 public:
  Status Find(const Graph& graph);

  // Null for a value that no step writes.
  Step* Writer(ValueId id) const { return uses_[id].writer; }
  // How many steps read it, however often each does. Being returned counts as one.
  int32_t& Readers(ValueId id) const { return uses_[id].readers; }
  // Null unless one step reads it, and it is not returned.
  Step* SoleReader(ValueId id) const { return Readers(id) == 1 ? uses_[id].last_reader : nullptr; }

 private:
  struct Use {
    Step* writer;
    Step* last_reader;
    int32_t readers;
  };

  Vector<Use> uses_;
};

}  // namespace kernels::graph
