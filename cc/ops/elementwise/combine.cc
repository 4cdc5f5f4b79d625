#include "cc/ops/elementwise/combine.h"

#include <algorithm>
#include <array>

#include "cc/base/path_counter.h"
#include "cc/ops/elementwise/known_kernels.h"
#include "cc/ops/elementwise/unary.h"
#include "cc/runtime/paths.h"

namespace kernels::ops {
namespace {

using F = Floats;

template <auto kOp, typename... In>
constexpr RowKernel kCombined = MakeRow<kOp, kCheap, In...>("combined");

// Each rounds as its ops do in turn: none uses MulAdd, and the compiler may not contract.
constexpr auto kShiftedRelu6 = [](F x, F shift) { return kRelu6(x + shift); };
constexpr auto kHardSigmoid = [](F x, F shift, F a) { return kShiftedRelu6(x, shift) * a; };
constexpr auto kHardSwish = [](F x, F shift, F a, F b) { return kHardSigmoid(x, shift, a) * b; };
constexpr auto kProductTimes = [](F a, F b, F c) { return a * b * c; };
constexpr auto kProductPlus = [](F a, F b, F c) { return a * b + c; };
constexpr auto kSumTimes = [](F a, F b, F c) { return (a + b) * c; };
constexpr auto kDifferenceTimes = [](F a, F b, F c) { return (a - b) * c; };

constexpr const RowKernel& kShiftedRelu6Row = kCombined<kShiftedRelu6, float, float>;
constexpr const RowKernel& kHardSigmoidRow = kCombined<kHardSigmoid, float, float, float>;

// `both` takes the inputs of `first`, then the other input of `second`, which commutes if it has
// two.
struct Rule {
  const RowKernel& first;
  const RowKernel& second;
  const RowKernel& both;
};

constexpr std::array kRules = {
    Rule{known::kAdd, known::kRelu6, kShiftedRelu6Row},
    Rule{kShiftedRelu6Row, known::kMultiply, kHardSigmoidRow},
    Rule{kHardSigmoidRow, known::kMultiply, kCombined<kHardSwish, float, float, float, float>},
    Rule{known::kMultiply, known::kMultiply, kCombined<kProductTimes, float, float, float>},
    Rule{known::kMultiply, known::kAdd, kCombined<kProductPlus, float, float, float>},
    Rule{known::kAdd, known::kMultiply, kCombined<kSumTimes, float, float, float>},
    Rule{known::kSub, known::kMultiply, kCombined<kDifferenceTimes, float, float, float>},
};

// Returns whether instruction `index` has gone into the one that read its result.
bool MergeIntoReader(Expression& expression, size_t index) {
  const Expression::Value result = Expression::kMaxOperands + index;
  const std::optional<size_t> reader = expression.SoleReader(result);
  if (!reader) return false;
  const Expression::Instruction first = expression.instructions()[index];
  const Expression::Instruction second = expression.instructions()[*reader];
  const auto rule = std::ranges::find_if(kRules, [&](const Rule& each) {
    return each.first == *first.kernel && each.second == *second.kernel;
  });
  if (rule == kRules.end()) return false;
  COUNT_PATH("elementwise/combined");
  Expression::Instruction both{&rule->both, first.values};
  if (second.kernel->arity == 2) {
    both.values[first.kernel->arity] = second.values[second.values[0] == result ? 1 : 0];
  }
  expression.Replace(*reader, both);
  expression.Bypass(index, 0);
  return true;
}

}  // namespace

void CombineInstructions(Expression& expression) {
  if (!IsBuilt(Path::kCombined) || !Allows(Path::kCombined)) return;
  for (size_t i = 0; i < expression.instructions().size();) {
    if (!MergeIntoReader(expression, i)) ++i;
  }
}

}  // namespace kernels::ops
