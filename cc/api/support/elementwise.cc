#include "cc/api/support/elementwise.h"

#include "cc/api/support/execute.h"
#include "cc/graph/formula.h"

namespace kernels::api {

Status ExecuteMap(const ops::RowKernel& kernel, std::initializer_list<graph::Operand> inputs,
                  const graph::Operand& out) {
  DCHECK(inputs.size() == kernel.arity);
  graph::FormulaBuilder formula;
  graph::FormulaBuilder::Values values{};
  for (size_t i = 0; const graph::Operand& input : inputs)
    values[i++] = formula.Read(input, out.shape);
  formula.Apply(kernel, values);
  return Execute(formula.Finish(op::kMap(), {&out, 1}));
}

Status RequireBroadcast(const Input& tensor, DType dtype, Shape shape, const char* shape_name,
                        Shape target, const char* target_name) {
  RETURN_IF_ERROR(tensor.Require(dtype, shape_name, {shape}));
  REQUIRE(shape.BroadcastsTo(target), "{} is {}, which does not broadcast to {} {}", shape_name,
          shape, target_name, target);
  return Status::kOk;
}

}  // namespace kernels::api
