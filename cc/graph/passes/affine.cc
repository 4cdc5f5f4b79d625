#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "cc/graph/passes/passes.h"
#include "cc/ops/elementwise/known_kernels.h"

namespace kernels::graph {
namespace {

namespace known = ops::known;
using ops::Expression;

// What one channel's sum is multiplied by, and then has added to it.
struct Affine {
  double scale = 1;
  double bias = 0;
};

// The one instruction of a step that follows a product, with constants for each channel as its
// other operands.
class AffineMap {
 public:
  // `sum` is the operand of the step's expression that stands for the product.
  bool Match(const Graph& graph, const Step& step, const ProductShape& shape, size_t sum) {
    const Expression& expression = *step.expression;
    if (expression.instructions().size() != 1) return false;
    const Expression::Instruction& instruction = expression.instructions()[0];
    kernel_ = instruction.kernel;
    const bool commutes = *kernel_ == known::kAdd || *kernel_ == known::kMultiply;
    if (!commutes && *kernel_ != known::kSub && *kernel_ != known::kRealDiv &&
        *kernel_ != known::kNormalize) {
      return false;
    }
    auto values = instruction.values;
    if (commutes && values[1] == sum) std::swap(values[0], values[1]);
    if (values[0] != sum) return false;
    for (size_t i = 1; i < kernel_->arity; ++i) {
      const ops::Operand& operand = expression.operands()[values[i]];
      const Value& value = graph.values[step.inputs[step.first_operand() + values[i]]];
      const bool per_channel = operand.IsPerChannel(shape.channels, shape.channel_stride);
      if (value.role != Role::kConstant || !(per_channel || operand.is_scalar())) return false;
      const void* data = operand.immediate ? &*operand.immediate : value.data;
      operands_[i - 1] = {static_cast<const float*>(data), per_channel};
    }
    return true;
  }

  bool scales() const { return *kernel_ != known::kAdd && *kernel_ != known::kSub; }

  Affine After(Affine before, size_t channel) const {
    const auto operand = [&](size_t i) -> double {
      return operands_[i].data[operands_[i].per_channel ? channel : 0];
    };
    const auto [scale, bias] = before;
    if (*kernel_ == known::kAdd) return {scale, bias + operand(0)};
    if (*kernel_ == known::kSub) return {scale, bias - operand(0)};
    if (*kernel_ == known::kMultiply) return {scale * operand(0), bias * operand(0)};
    if (*kernel_ == known::kRealDiv) return {scale / operand(0), bias / operand(0)};
    return {scale * operand(1), (bias - operand(0)) * operand(1) + operand(2)};
  }

  // One factor for all channels stays in the epilogue: it may be meant to divide whole numbers.
  bool is_per_channel() const { return operands_[kernel_->arity > 2 ? 1 : 0].per_channel; }

 private:
  struct Constant {
    const float* data;
    bool per_channel;
  };

  const ops::RowKernel* kernel_;
  std::array<Constant, 3> operands_;
};

// Far from the ends of float32, so that weights neither overflow nor vanish where their sum did
// not.
bool IsTame(Affine affine) {
  const double size = std::abs(affine.scale);
  return size >= 0x1p-40 && size <= 0x1p40 && std::abs(affine.bias) <= 0x1p80;
}

bool ApplyIfTame(const AffineMap& map, Vector<Affine>& channels) {
  for (size_t i = 0; i < channels.size(); ++i) {
    if (!IsTame(map.After(channels[i], i))) return false;
  }
  for (size_t i = 0; i < channels.size(); ++i) channels[i] = map.After(channels[i], i);
  return true;
}

Status SetScalesAndBias(Graph& graph, Step& product, const Vector<Affine>& channels, bool scaled) {
  float* elements = nullptr;
  if (scaled) {
    RETURN_IF_ERROR(graph.AddConstant(channels.size(), product.weight_scales, elements));
    std::ranges::transform(channels, elements, &Affine::scale);
  }
  ValueId bias = kAbsent;
  RETURN_IF_ERROR(graph.AddConstant(channels.size(), bias, elements));
  std::ranges::transform(channels, elements, &Affine::bias);
  product.inputs.Truncate(2);
  RETURN_IF_ERROR(product.inputs.Append(bias));

  const ProductShape& shape = product.action->product->shape;
  const size_t count = graph.values[product.outputs[0]].count;
  const std::array<int32_t, 3> out_shape = {
      static_cast<int32_t>(count / shape.channels / shape.channel_stride),
      static_cast<int32_t>(shape.channels), static_cast<int32_t>(shape.channel_stride)};
  Expression fusion(count);
  fusion.Apply(known::kAdd, {fusion.AddDenseOperand(DType::kFloat32),
                             fusion.AddOperand(DType::kFloat32, Shape(std::array{out_shape[1], 1}),
                                               Shape(out_shape))});
  return product.SetExpression(fusion);
}

// Scaled weights are a copy, which is packed anew. Beside a long sum, one more multiplication in
// the epilogue costs nothing.
bool IsWorthScaling(const Value& weights, const ProductShape& shape) {
  constexpr size_t kLongSum = 800;
  return weights.role == Role::kConstant && shape.weight_stride != 0 &&
         weights.count / shape.channels < kLongSum;
}

Status FoldInto(Graph& graph, const Uses& uses, Step& product) {
  const ProductShape& shape = product.action->product->shape;
  const size_t count = graph.values[product.outputs[0]].count;
  Vector<Affine> channels;
  RETURN_IF_ERROR(channels.Assign(shape.channels, {}));
  AffineMap map;
  if (!product.expression->instructions().empty() &&
      !(map.Match(graph, product, shape, 0) && ApplyIfTame(map, channels))) {
    return Status::kOk;
  }
  const bool can_scale = IsWorthScaling(graph.values[product.inputs[1]], shape);
  bool folded = false;
  bool scaled = false;
  while (Step* next = uses.SoleReader(product.outputs[0])) {
    const size_t sum = std::ranges::find(next->inputs, product.outputs[0]) - next->inputs.begin();
    if (next->action == nullptr || !next->is_map() || next->expression->count() != count ||
        !map.Match(graph, *next, shape, sum) ||
        (map.scales() && !(can_scale && map.is_per_channel())) || !ApplyIfTame(map, channels)) {
      break;
    }
    folded = true;
    scaled |= map.scales();
    product.outputs[0] = next->outputs[0];
    next->action = nullptr;
  }
  return folded ? SetScalesAndBias(graph, product, channels, scaled) : Status::kOk;
}

}  // namespace

Status FoldAffineMaps(Graph& graph) {
  Uses uses;
  RETURN_IF_ERROR(uses.Find(graph));
  for (Step& step : graph.steps) {
    if (step.action == nullptr || !step.takes_fusion()) continue;
    const Value& out = graph.values[step.outputs[0]];
    if (out.dtype == DType::kFloat32 && out.count > 0) RETURN_IF_ERROR(FoldInto(graph, uses, step));
  }
  graph.EraseRemovedSteps();
  return Status::kOk;
}

}  // namespace kernels::graph
