#include "cc/graph/describe.h"

#include <array>
#include <span>

namespace kernels::graph {
namespace {

using ops::Expression;

class Printer {
 public:
  Printer(const Graph& graph, Vector<char>& text) : graph_(graph), text_(text) {}

  Status Print() {
    for (const Step& step : graph_.steps) PrintStep(step);
    PrintCharacter('\0');
    return status_;
  }

 private:
  void PrintCharacter(char character) {
    if (status_ == Status::kOk) status_ = text_.Append(character);
  }

  void PrintText(const char* text) {
    while (*text != '\0') PrintCharacter(*text++);
  }

  void PrintNumber(const char* prefix, size_t number) {
    number >= 10 ? PrintNumber(prefix, number / 10) : PrintText(prefix);
    PrintCharacter(static_cast<char>('0' + number % 10));
  }

  void PrintValue(ValueId id) {
    // In the order of Role.
    static constexpr std::array kPrefixes = {"c", "in", "w", "out", "t"};
    if (id == kAbsent) return PrintText("none");
    PrintNumber(kPrefixes[static_cast<size_t>(graph_.values[id].role)], id);
  }

  void PrintCall(const char* name, size_t count, FunctionRef<void(size_t)> print_argument) {
    PrintText(name);
    PrintText("(");
    for (size_t i = 0; i < count; ++i) {
      if (i > 0) PrintText(", ");
      print_argument(i);
    }
    PrintText(")");
  }

  void PrintOperand(const Step& step, Expression::Value value) {
    const size_t first = step.first_operand();
    if (!Expression::IsOperand(value))
      return PrintNumber("%", first + value - Expression::kMaxOperands);
    if (value < first) return PrintText("%0");
    if (step.expression->operands()[value].immediate) return PrintText("#");
    PrintValue(step.inputs[first + value]);
  }

  void PrintStep(const Step& step) {
    for (const ValueId id : step.outputs) {
      PrintValue(id);
      PrintNumber("[", graph_.values[id].count);
      PrintText(step.feeds_bands ? " in bands] " : "] ");
    }
    const char* separator = "= ";
    if (!step.is_map()) {
      PrintText(std::exchange(separator, " | "));
      PrintCall(step.action->name, step.is_product() ? 2 : step.inputs.size(), [&](size_t i) {
        PrintValue(step.inputs[i]);
        if (i == 1 && step.weight_scales != kAbsent) PrintNumber(" * c", step.weight_scales);
      });
    }
    if (step.expression != nullptr) {
      for (const auto& [kernel, values] : step.expression->instructions()) {
        PrintText(std::exchange(separator, " | "));
        PrintCall(kernel->name, kernel->arity, [&](size_t i) { PrintOperand(step, values[i]); });
      }
    }
    PrintText("\n");
  }

  const Graph& graph_;
  Vector<char>& text_;
  Status status_ = Status::kOk;
};

}  // namespace

Status Describe(const Graph& graph, Vector<char>& text) { return Printer(graph, text).Print(); }

}  // namespace kernels::graph
