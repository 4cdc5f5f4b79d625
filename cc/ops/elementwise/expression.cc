#include "cc/ops/elementwise/expression.h"

#include <algorithm>
#include <new>

#include "cc/base/check.h"

namespace kernels::ops {

bool Operand::IsPerChannel(size_t channels, size_t channel_stride) const {
  size_t stride = 1;
  for (int32_t i = 0; i < nest.rank(); ++i) {
    const auto& [extent, strides] = nest.axis(i);
    const bool is_channels = stride == channel_stride && static_cast<size_t>(extent) == channels;
    if (strides[0] != 0 && !is_channels) return false;
    stride *= extent;
  }
  return !is_scalar() || channels == 1;
}

Expression::Expression(size_t count) : count_(count) {}

Expression& Expression::operator=(const Expression& other) {
  if (this == &other) return *this;
  count_ = other.count_;
  operand_count_ = 0;
  instruction_count_ = 0;
  for (const Operand& operand : other.operands()) AddOperand(operand);
  for (const auto& [kernel, values] : other.instructions()) Apply(*kernel, values);
  return *this;
}

Expression::Value Expression::AddOperand(DType dtype, Shape shape, Shape out_shape) {
  DCHECK(operand_count_ < kMaxOperands && out_shape.count() == count_);
  new (&operands_[operand_count_]) Operand{dtype, {}, LoopNest<1>::Broadcast(out_shape, {shape})};
  return operand_count_++;
}

Expression::Value Expression::AddDenseOperand(DType dtype) {
  const std::array length = {static_cast<int32_t>(count_)};
  return AddOperand(dtype, Shape(length), Shape(length));
}

Expression::Value Expression::AddOperand(Immediate immediate) {
  const std::array length = {static_cast<int32_t>(count_)};
  const Value value = AddOperand(immediate.dtype, {}, Shape(length));
  operands_[value].immediate = immediate.bits;
  return value;
}

Expression::Value Expression::AddOperand(const Operand& operand) {
  DCHECK(operand_count_ < kMaxOperands && operand.nest.count() == count_);
  new (&operands_[operand_count_]) Operand{operand.dtype, operand.immediate, operand.nest.Outer(0)};
  return operand_count_++;
}

Expression::Value Expression::Apply(const RowKernel& kernel,
                                    const std::array<Value, RowKernel::kMaxArity>& inputs) {
  DCHECK(instruction_count_ < kMaxInstructions);
  instructions_[instruction_count_++] = {&kernel, inputs};
  return result();
}

std::optional<size_t> Expression::SoleReader(Value value) const {
  size_t reads = 0;
  size_t reader = 0;
  for (size_t i = 0; i < instruction_count_; ++i) {
    for (const Value input : instructions_[i].inputs()) {
      if (input == value) ++reads, reader = i;
    }
  }
  return reads == 1 ? std::optional(reader) : std::nullopt;
}

void Expression::Bypass(size_t instruction, Value replacement) {
  const Value dropped = kMaxOperands + instruction;
  DCHECK(instruction < instruction_count_ && replacement < dropped);
  for (size_t i = instruction + 1; i < instruction_count_; ++i) {
    for (Value& value : instructions_[i].values) {
      value = value == dropped ? replacement : value - (value > dropped ? 1 : 0);
    }
    instructions_[i - 1] = instructions_[i];
  }
  --instruction_count_;
}

}  // namespace kernels::ops
