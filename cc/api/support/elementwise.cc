#include "cc/api/support/elementwise.h"

#include <array>

#include "cc/api/support/execute.h"
#include "cc/api/support/recording.h"
#include "cc/ops/elementwise/map.h"

namespace kernels::api {

Status ExecuteMap(const ops::RowKernel& kernel, std::initializer_list<MapInput> inputs,
                  Shape out_shape, Tensor* out) {
  DCHECK(inputs.size() == kernel.arity);
  ops::Expression expression(out->count);
  std::array<Tensor*, ops::RowKernel::kMaxArity> tensors;
  std::array<ops::Expression::Value, ops::RowKernel::kMaxArity> values{};
  for (size_t i = 0; const auto& [tensor, shape, immediate] : inputs) {
    tensors[i] = tensor;
    values[i++] = tensor != nullptr ? expression.AddOperand(tensor->dtype, shape, out_shape)
                                    : expression.AddOperand(immediate);
  }
  expression.Apply(kernel, values);
  return ExecuteMap(expression, {tensors.data(), inputs.size()}, out);
}

Status ExecuteMap(const ops::Expression& expression, Tensors inputs, Tensor* out) {
  const Tensors outputs(&out, 1);
  RETURN_IF_ERROR(Run(ops::PrepareMap(expression).get(), inputs, outputs));
  RecordStep(inputs, outputs, &expression);
  return Status::kOk;
}

Status RequireBroadcast(const Input& tensor, DType dtype, Shape shape, const char* shape_name,
                        Shape target, const char* target_name) {
  RETURN_IF_ERROR(tensor.Require(dtype, shape_name, {shape}));
  REQUIRE(shape.BroadcastsTo(target), "{} is {}, which does not broadcast to {} {}", shape_name,
          shape, target_name, target);
  return Status::kOk;
}

}  // namespace kernels::api
