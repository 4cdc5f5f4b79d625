#include "cc/ops/elementwise/combine.h"

#include <algorithm>
#include <array>

#include "cc/base/path_counter.h"
#include "cc/ops/elementwise/binary.h"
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

// Those of the gradients of batch norms, ReLUs and clips.
constexpr auto kDifferenceTimesTwo = [](F a, F b, F c, F d) { return (a - b) * c * d; };
constexpr auto kProductTimesPlus = [](F a, F b, F c, F d) { return a * b * c + d; };
constexpr auto kStepTimes = [](F x, F alpha, F a) { return kStep(x, alpha) * a; };
constexpr auto kOrderedAnd = [](F a, F b, Truths c) { return kLogicalAnd(kLessEqual(a, b), c); };
constexpr auto kBothOrdered = [](F a, F b, F c, F d) {
  return kOrderedAnd(c, d, kLessEqual(a, b));
};

constexpr const RowKernel& kProductTimesRow = kCombined<kProductTimes, float, float, float>;
constexpr const RowKernel& kDifferenceTimesRow = kCombined<kDifferenceTimes, float, float, float>;
constexpr const RowKernel& kLessEqualRow = kCombined<kLessEqual, float, float>;
constexpr const RowKernel& kOrderedAndRow = kCombined<kOrderedAnd, float, float, Bool>;
constexpr const RowKernel& kShiftedRelu6Row = kCombined<kShiftedRelu6, float, float>;
constexpr const RowKernel& kHardSigmoidRow = kCombined<kHardSigmoid, float, float, float>;

// `both` takes the inputs of `first`, then the others of `second`. It makes no difference which of
// its inputs `second` has the result as, or only one has that dtype.
struct Rule {
  const RowKernel& first;
  const RowKernel& second;
  const RowKernel& both;
};

constexpr std::array kRules = {
    Rule{known::kAdd, known::kRelu6, kShiftedRelu6Row},
    Rule{kShiftedRelu6Row, known::kMultiply, kHardSigmoidRow},
    Rule{kHardSigmoidRow, known::kMultiply, kCombined<kHardSwish, float, float, float, float>},
    Rule{known::kMultiply, known::kMultiply, kProductTimesRow},
    Rule{known::kMultiply, known::kAdd, kCombined<kProductPlus, float, float, float>},
    Rule{known::kAdd, known::kMultiply, kCombined<kSumTimes, float, float, float>},
    Rule{known::kSub, known::kMultiply, kDifferenceTimesRow},
    Rule{known::kSub, known::kSquare, known::kSquaredDifference},
    Rule{kDifferenceTimesRow, known::kMultiply,
         kCombined<kDifferenceTimesTwo, float, float, float, float>},
    Rule{kProductTimesRow, known::kAdd, kCombined<kProductTimesPlus, float, float, float, float>},
    Rule{kCombined<kStep, float, float>, known::kMultiply,
         kCombined<kStepTimes, float, float, float>},
    Rule{kLessEqualRow, kCombined<kLogicalAnd, Bool, Bool>, kOrderedAndRow},
    Rule{kLessEqualRow, kOrderedAndRow, kCombined<kBothOrdered, float, float, float, float>},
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
  std::ranges::remove_copy(second.inputs(), both.values.begin() + first.kernel->arity, result);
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
