#include "cc/graph/describe.h"

#include <array>
#include <utility>

#include "cc/graph/catalogue/catalogue.h"

namespace kernels::graph {
namespace {

using ops::Expression;

class Printer {
 public:
  Printer(const Graph& graph, Vector<char>& text) : graph_(graph), text_(text) {}

  Status Print(const Step& step, bool in_bands) {
    PrintStep(step, in_bands);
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
    if (const Operand* operand = step.OperandOf(value)) {
      return operand->number ? PrintText("#") : PrintValue(operand->value);
    }
    if (Expression::IsOperand(value)) return PrintText("%0");
    PrintNumber("%", step.first_operand() + value - Expression::kMaxOperands);
  }

  void PrintStep(const Step& step, bool in_bands) {
    for (const Operand& output : step.outputs) {
      PrintValue(output.value);
      PrintNumber("[", output.count());
      PrintText(in_bands ? " in bands] " : "] ");
    }
    const char* separator = "= ";
    if (step.op != &op::kMap) {
      PrintText(std::exchange(separator, " | "));
      PrintCall(NameOf(step), step.op->has_weights ? 2 : step.inputs.size(),
                [&](size_t i) { PrintValue(step.input(i).value); });
    }
    for (const auto& [kernel, values] : step.formula) {
      PrintText(std::exchange(separator, " | "));
      PrintCall(kernel->name, kernel->arity, [&](size_t i) { PrintOperand(step, values[i]); });
    }
    PrintText("\n");
  }

  const Graph& graph_;
  Vector<char>& text_;
  Status status_ = Status::kOk;
};

}  // namespace

Status DescribeStep(const Graph& graph, const Step& step, bool in_bands, Vector<char>& text) {
  return Printer(graph, text).Print(step, in_bands);
}

}  // namespace kernels::graph
