// A function as a list of steps, in which each value is written once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cc/base/dtype.h"
#include "cc/graph/constant.h"
#include "cc/graph/op.h"
#include "cc/graph/step_store.h"
#include "cc/runtime/vector.h"

namespace kernels::graph {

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
  Constant constant = {};
  // Keeps what was folded for this graph until its program has taken what it needs.
  Pin folded = {};
};

struct Graph {
  // The copy shares the lists of `source`, which outlives it.
  Status CopyFrom(const Graph& source);

  // These keep a copy of the step's lists. A pass removes a step by replacing its op with null.
  Status Append(Step step);
  Status Replace(Step& step, Step replacement);
  void EraseRemovedSteps();

  // Sets `operand.value` to a new one of its dtype and count.
  Status AddValue(Role role, Operand& operand);
  // Makes constants of the outputs of a step whose inputs are all constant. It runs only when their
  // values are asked for. `is_new` is false if some other graph has done the same.
  Status Fold(const Step& step, bool& is_new);

  bool IsConstant(const Operand& operand) const {
    return values[operand.value].role == Role::kConstant;
  }
  const Constant& ConstantOf(const Operand& operand) const {
    return values[operand.value].constant;
  }
  bool HasStaleConstant() const;

  // Whether both make the same calls, on the same constants.
  bool Equals(const Graph& other) const;

  // Of the graph itself, without its constants.
  int64_t bytes() const;

  // The first is kAbsent.
  Vector<Value> values;
  Vector<Step> steps;
  // In the order of the arguments of a run.
  Vector<ValueId> inputs;
  Vector<ValueId> weights;
  Vector<ValueId> results;
  StepStore lists;
};

// Who writes and who reads each value, as of the last Find.
class Uses {
 public:
  Status Find(const Graph& graph);

  // Null for a value that no step writes, or whose step has been removed.
  Step* Writer(ValueId id) const;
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
