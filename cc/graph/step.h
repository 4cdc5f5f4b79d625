// A step is one op on some values. It is plain data that owns nothing: an entry point makes one on
// its stack, and a graph keeps a copy.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>

#include "cc/base/dtype.h"
#include "cc/base/shape.h"
#include "cc/ops/elementwise/expression.h"

namespace kernels::graph {

// An index into Graph::values. In an eager call it is the id of a tensor.
using ValueId = int32_t;

// Stands for an input that is absent, or a number. Its address is null.
constexpr ValueId kAbsent = 0;

// A value as one step sees it. Another may see it in another shape, so a reshape is no step.
struct Operand {
  template <typename T>
  static Operand Number(T number) {
    return {.dtype = kDTypeOf<T>, .number = std::bit_cast<uint32_t>(number)};
  }

  size_t count() const;

  // The rest is for the operands of a formula.
  bool is_dense() const { return !number && count() == static_cast<size_t>(broadcast.count()); }
  // Whether it has one value for each of `channels` that are `stride` elements of the result apart.
  bool IsPerChannel(size_t channels, size_t stride) const;
  // Whether both give each element of the result the same value.
  bool ReadsLike(const Operand& other) const;

  ValueId value = kAbsent;
  DType dtype = DType::kFloat32;
  Shape shape = {};
  // The shape that it is broadcast to. It has as many elements as the step's result.
  Shape broadcast = {};
  // The bits of one that is part of the step, such as the slope of a leaky ReLU.
  std::optional<uint32_t> number = {};
};

using Operands = std::span<const Operand>;

bool Mentions(Operands operands, ValueId id);

// Room for any op's struct. Those have no pointers and no padding, so their bytes can be compared.
class Attributes {
 public:
  Attributes() = default;

  template <typename T>
  explicit Attributes(const T& attributes) {
    // Only bytes that belong to a field can be read at compile time.
    static_assert(std::ranges::count(std::bit_cast<std::array<uint8_t, sizeof(T)>>(T{}), 0) >= 0);
    static_assert(sizeof(T) <= sizeof(words_));
    std::memcpy(words_.data(), &attributes, sizeof(T));
  }

  template <typename T>
  T As() const {
    T attributes;
    std::memcpy(static_cast<void*>(&attributes), words_.data(), sizeof(T));
    return attributes;
  }

  Ints words() const { return words_; }

 private:
  std::array<int32_t, 24> words_{};
};

using Instruction = ops::Expression::Instruction;

struct Op;

struct Step {
  // The second input of an op that has weights.
  static constexpr size_t kWeights = 1;
  // Of a map or a product, with the two parameters of a quantised one.
  static constexpr size_t kMaxFormulaInputs = 1 + ops::Expression::kMaxOperands + 2;

  const Operand& input(size_t index = 0) const { return inputs[index]; }
  const Operand& output(size_t index = 0) const { return outputs[index]; }

  // Where among the inputs the formula's operands start. A product's first operand is its own
  // result, whose place there the weights have.
  size_t first_operand() const;
  // The input that an instruction reads. Null for the result of the product or of an instruction.
  const Operand* OperandOf(ops::Expression::Value value) const;

  // Whether both compute the same of their inputs, whichever values those are.
  bool DoesSameAs(const Step& other) const;

  const Op* op = nullptr;
  Attributes attributes = {};
  // For attributes that have an entry for each axis.
  Ints list = {};
  // What a map computes, or what a product goes on to do with its result.
  std::span<const Instruction> formula = {};
  Operands inputs = {};
  Operands outputs = {};
  // The entry point that it came from, if any, for messages.
  const char* caller = nullptr;
};

}  // namespace kernels::graph
