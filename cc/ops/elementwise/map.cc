#include "cc/ops/elementwise/map.h"

#include "cc/ops/elementwise/combine.h"
#include "cc/ops/elementwise/evaluator.h"

namespace kernels::ops {
namespace {

class Map final : public Operator {
 public:
  Status Prepare(const Expression& expression) {
    expression_ = expression;
    if (expression.instructions().size() > 1) CombineInstructions(expression_);
    evaluator_.Prepare(expression_, scratch());
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    Evaluator::Bindings bindings;
#pragma clang loop vectorize(disable) unroll(disable)
    for (size_t i = 0; i < bindings.size(); ++i) {
      bindings[i] = i < arguments.inputs.size() ? arguments.input<std::byte>(i) : nullptr;
    }
    evaluator_.Bind(bindings, arguments.scratch);
    evaluator_.EvaluateAll(bindings, arguments.output<void>());
  }

 private:
  Evaluator evaluator_;
  Expression expression_;
};

}  // namespace

OperatorPtr PrepareMap(const Expression& expression) { return Prepare<Map>(expression); }

}  // namespace kernels::ops
