#include "cc/graph/step.h"

#include "cc/graph/op.h"

namespace kernels::graph {
namespace {

bool AreEqual(Ints a, Ints b) { return std::ranges::equal(a, b); }

bool AreSeenAlike(const Operand& a, const Operand& b) {
  return a.dtype == b.dtype && a.number == b.number && AreEqual(a.shape, b.shape) &&
         AreEqual(a.broadcast, b.broadcast);
}

bool AreSameInstruction(const Instruction& a, const Instruction& b) {
  return *a.kernel == *b.kernel && std::ranges::equal(a.inputs(), b.inputs());
}

}  // namespace

// The shape of a tensor multiplies to its count, or has a zero in it, so this is exact.
size_t Operand::count() const {
  size_t product = 1;
  for (const int32_t dimension : shape) product *= dimension;
  return product;
}

bool Operand::IsPerChannel(size_t channels, size_t stride) const {
  if (count() != channels) return false;
  size_t inner = 1;
  for (int32_t axis = 0; axis < broadcast.rank(); ++axis) {
    const size_t outer = inner * broadcast.FromInnermost(axis);
    const bool is_of_channels = inner >= stride && outer <= stride * channels;
    if (outer != inner && is_of_channels != (shape.FromInnermost(axis) != 1)) return false;
    inner = outer;
  }
  return true;
}

bool Operand::ReadsLike(const Operand& other) const {
  return value == other.value && dtype == other.dtype && number == other.number &&
         (count() == 1 || is_dense() || AreSeenAlike(*this, other));
}

bool Mentions(Operands operands, ValueId id) {
  return std::ranges::find(operands, id, &Operand::value) != operands.end();
}

size_t Step::first_operand() const { return op->has_weights ? kWeights : 0; }

const Operand* Step::OperandOf(ops::Expression::Value value) const {
  const bool is_input = ops::Expression::IsOperand(value) && value >= first_operand();
  return is_input ? &inputs[first_operand() + value] : nullptr;
}

bool Step::DoesSameAs(const Step& other) const {
  return op == other.op && AreEqual(attributes.words(), other.attributes.words()) &&
         AreEqual(list, other.list) &&
         std::ranges::equal(formula, other.formula, AreSameInstruction) &&
         std::ranges::equal(inputs, other.inputs, AreSeenAlike) &&
         std::ranges::equal(outputs, other.outputs, AreSeenAlike);
}

}  // namespace kernels::graph
