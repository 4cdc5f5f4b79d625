#include "cc/ops/epilogue.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "cc/ops/elementwise/combine.h"
#include "cc/ops/elementwise/known_kernels.h"
#include "cc/runtime/paths.h"

namespace kernels::ops {
namespace {

constexpr Expression::Value kProduct = 0;

// The operator's inputs start with x and the weights, where the operands start with the product.
const std::byte* OperandOf(const Arguments& arguments, size_t operand) {
  return operand + 1 < arguments.inputs.size() ? arguments.input<std::byte>(operand + 1) : nullptr;
}

}  // namespace

bool Epilogue::TakeAddition(const Expression::Instruction& instruction, size_t channel_stride,
                            bool takes_addend) {
  const Expression::Value term = instruction.values[instruction.values[0] == kProduct ? 1 : 0];
  if (*instruction.kernel != known::kAdd || !Expression::IsOperand(term)) return false;
  const Operand& operand = rest_.operands()[term];
  // Float addition does not associate, so nothing that follows the addend can go before it.
  if (operand.immediate || addend_ != kNone) return false;
  if (bias_ == kNone && operand.IsPerChannel(channels_, channel_stride)) {
    bias_ = term;
  } else if (takes_addend && operand.is_dense() && Allows(Path::kAddend)) {
    COUNT_PATH("epilogue/addend");
    addend_ = term;
  } else {
    return false;
  }
  return true;
}

bool Epilogue::TakeClamp(const Expression::Instruction& instruction) {
  const auto& [kernel, values] = instruction;
  const auto number = [&](size_t input) {
    const auto bits = Expression::IsOperand(values[input])
                          ? rest_.operands()[values[input]].immediate
                          : std::nullopt;
    return bits ? std::bit_cast<float>(*bits) : std::numeric_limits<float>::quiet_NaN();
  };
  const size_t other = values[0] == kProduct ? 1 : 0;
  if (*kernel == known::kRelu) return Narrow(0, kUnbounded);
  if (*kernel == known::kRelu6) return Narrow(0, 6);
  if (*kernel == known::kClip) return Narrow(number(1), number(2));
  if (*kernel == known::kMaximum) return Narrow(number(other), kUnbounded);
  return *kernel == known::kMinimum && Narrow(-kUnbounded, number(other));
}

// Two clamps in turn are one, whose bounds are the first's, clamped by the second.
bool Epilogue::Narrow(float low, float high) {
  if (std::isnan(low) || std::isnan(high)) return false;
  for (float* bound : {&low_, &high_}) *bound = std::min(std::max(*bound, low), high);
  return true;
}

void Epilogue::Prepare(const Fusion& fusion, size_t channels, size_t channel_stride,
                       bool takes_addend, ScratchLayout& scratch) {
  channels_ = channels;
  rest_ = fusion;
  // Each instruction that the micro-kernel takes over becomes part of the product.
  bool has_clamp = false;
  while (const std::optional<size_t> reader = rest_.SoleReader(kProduct)) {
    const Expression::Instruction& instruction = rest_.instructions()[*reader];
    if (TakeClamp(instruction)) {
      has_clamp = true;
    } else if (has_clamp || !TakeAddition(instruction, channel_stride, takes_addend)) {
      break;
    }
    rest_.Bypass(*reader, kProduct);
  }
  if (rest_.instructions().empty()) return;
  COUNT_PATH("epilogue/expression");
  CombineInstructions(rest_);
  evaluator_.Prepare(rest_, scratch);
  finishes_blocks_ = channel_stride == 1;
}

Epilogue::Bound Epilogue::Bind(const Arguments& arguments) const {
  const auto floats = [&](size_t operand) {
    return reinterpret_cast<const float*>(OperandOf(arguments, operand));
  };
  Bound bound;
  bound.epilogue_ = this;
  bound.out_ = arguments.output();
  bound.addend_ = addend_ != kNone ? floats(addend_) : nullptr;
  bound.bias_ = bias_ != kNone ? floats(bias_) : nullptr;
  if (rest_.instructions().empty()) return bound;
  for (size_t i = 1; i < bound.bindings_.size(); ++i) bound.bindings_[i] = OperandOf(arguments, i);
  bound.bindings_[kProduct] = arguments.output<std::byte>();
  evaluator_.Bind(bound.bindings_, arguments.scratch);
  return bound;
}

void Epilogue::Bound::EvaluateBlock(size_t first_pixel, size_t pixels, size_t first_channel,
                                    size_t channels) const {
  const size_t stride = epilogue_->channels_;
  if (channels == stride) channels *= std::exchange(pixels, 1);
  for (size_t at = first_pixel * stride + first_channel; pixels > 0; --pixels, at += stride) {
    epilogue_->evaluator_.Evaluate(bindings_, at, at + channels, out_ + at);
  }
}

void Epilogue::Bound::Finish() const {
  if (!epilogue_->finishes_blocks_) FinishAtOnce();
}

void Epilogue::Bound::FinishAtOnce() const {
  if (!epilogue_->rest_.instructions().empty()) epilogue_->evaluator_.EvaluateAll(bindings_, out_);
}

}  // namespace kernels::ops
