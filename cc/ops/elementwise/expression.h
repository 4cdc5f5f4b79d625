// A short program of elementwise kernels over operands that broadcast. An entry point's has one
// instruction; a plan joins several, so that their intermediate values never leave the cache.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "cc/base/dtype.h"
#include "cc/base/loop_nest.h"
#include "cc/base/shape.h"
#include "cc/ops/elementwise/row_kernel.h"

namespace kernels::ops {

// The bits of a number that is part of an expression, such as the slope of a leaky ReLU.
struct Immediate {
  template <typename T>
  static Immediate Of(T value) {
    return {kDTypeOf<T>, std::bit_cast<uint32_t>(value)};
  }

  DType dtype;
  uint32_t bits;
};

struct Operand {
  bool is_dense() const { return nest.count() <= 1 || (nest.rank() == 1 && !is_scalar()); }
  bool is_scalar() const { return nest.rank() == 1 && nest.axis(0).strides[0] == 0; }
  // Whether it has one value for each of `channels` that are `channel_stride` elements apart.
  bool IsPerChannel(size_t channels, size_t channel_stride) const;

  DType dtype;
  // An immediate operand has no tensor.
  std::optional<uint32_t> immediate;
  // Where in the operand each element of the result reads.
  LoopNest<1> nest;
};

class Expression {
 public:
  // Enough for the update of an optimizer, or for the gates of a recurrent cell.
  static constexpr size_t kMaxOperands = 8;
  static constexpr size_t kMaxInstructions = 12;

  // The index of an operand, or kMaxOperands plus the index of the instruction whose result it is.
  using Value = uint8_t;
  static constexpr size_t kMaxValues = kMaxOperands + kMaxInstructions;
  static constexpr bool IsOperand(Value value) { return value < kMaxOperands; }

  struct Instruction {
    std::span<const Value> inputs() const { return {values.data(), kernel->arity}; }

    const RowKernel* kernel;
    std::array<Value, RowKernel::kMaxArity> values;
  };

  // `count` is the number of elements of the result.
  Expression() : Expression(0) {}
  explicit Expression(size_t count);
  Expression(const Expression& other) { *this = other; }
  // Copies only the operands that there are, which is most often a fraction of the room for them.
  Expression& operator=(const Expression& other);

  // A dense tensor of `shape`, which broadcasts to the result's `out_shape`.
  Value AddOperand(DType dtype, Shape shape, Shape out_shape);
  Value AddDenseOperand(DType dtype);
  Value AddOperand(Immediate immediate);
  Value AddOperand(const Operand& operand);

  // The last instruction gives the result.
  Value Apply(const RowKernel& kernel, const std::array<Value, RowKernel::kMaxArity>& inputs);

  size_t count() const { return count_; }
  std::span<const Operand> operands() const { return {operands_, operand_count_}; }
  std::span<const Instruction> instructions() const {
    return {instructions_.data(), instruction_count_};
  }
  // With no instruction, the result is the first operand.
  Value result() const {
    return instruction_count_ > 0 ? kMaxOperands + instruction_count_ - 1 : 0;
  }

  // The index of the one instruction that reads `value`, if it does so once and no other does.
  std::optional<size_t> SoleReader(Value value) const;

  // For a scalar operand.
  void MakeImmediate(Value operand, Immediate value) { operands_[operand].immediate = value.bits; }

  // Gives an instruction another kernel and other inputs.
  void Replace(size_t index, const Instruction& instruction) { instructions_[index] = instruction; }

  // Drops an instruction. Whatever read its result reads `replacement` instead.
  void Bypass(size_t instruction, Value replacement);

 private:
  size_t count_;
  size_t operand_count_ = 0;
  size_t instruction_count_ = 0;
  std::array<Instruction, kMaxInstructions> instructions_;
  // In a union, so that those not in use are not constructed.
  union {
    Operand operands_[kMaxOperands];
  };
};

}  // namespace kernels::ops
