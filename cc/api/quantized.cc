#include "cc/api/quantized.h"

#include <array>
#include <cmath>

#include "cc/api/support/elementwise.h"
#include "cc/api/support/execute.h"
#include "cc/api/support/images.h"
#include "cc/graph/formula.h"
#include "cc/ops/elementwise/known_kernels.h"
#include "cc/ops/quantized/quantize.h"

namespace kernels::api {
namespace {

using graph::Operand;

Status RequireBytes(const TensorArgument& tensor) {
  return tensor.RequireDType({DType::kInt8, DType::kUint8});
}

// Checks an input that may be absent, or have one value, or one for each of `columns`.
Status AsParameter(const OptionalInput& input, DType dtype, const int32_t& columns,
                   Operand& operand) {
  if (!input) return Status::kOk;
  const Shape shape = input.count() == 1 ? Shape() : Shape(Ints(&columns, 1));
  RETURN_IF_ERROR(input.Require(dtype, "columns", {shape}));
  operand = input.As(shape);
  return Status::kOk;
}

// The arguments that both integer products have.
struct Quantization {
  DType out_dtype() const { return scales ? DType::kFloat32 : DType::kInt32; }

  OptionalInput x_zero_point;
  OptionalInput zero_points;
  OptionalInput scales;
  OptionalInput bias;
  Real clip_min;
  Real clip_max;
};

Status ExecuteIntegers(ops::Convolution conv, bool by_columns, const Operand& x,
                       const Operand& weights, const Quantization& given, const Operand& out) {
  const auto& [x_zero_point, zero_points, scales, bias, clip_min, clip_max] = given;
  const auto columns = static_cast<int32_t>(conv.out_channels);
  std::array<Operand, 2> parameters;
  Operand factors;
  Operand terms;
  RETURN_IF_ERROR(AsParameter(x_zero_point, x.dtype, 1, parameters[0]));
  RETURN_IF_ERROR(AsParameter(zero_points, weights.dtype, columns, parameters[1]));
  RETURN_IF_ERROR(AsParameter(scales, DType::kFloat32, columns, factors));
  RETURN_IF_ERROR(AsParameter(bias, DType::kFloat32, columns, terms));
  REQUIRE(scales || !bias, "scales_id is 0, but there is a bias");
  REQUIRE(clip_min <= clip_max, "clip_min must be a number no greater than clip_max");

  namespace known = ops::known;
  graph::FormulaBuilder formula(x, weights, parameters);
  const auto read = [&](const Operand& operand) { return formula.Read(operand, out.shape); };
  const auto number = [&](Real value) { return read(Operand::Number(static_cast<float>(value))); };
  if (scales)
    formula.Apply(known::kMultiply, {formula.Apply(known::kFromInt32, {}), read(factors)});
  if (bias) formula.Apply(known::kAdd, {formula.result(), read(terms)});
  if (scales && (clip_min > -INFINITY || clip_max < INFINITY)) {
    formula.Apply(known::kClip, {formula.result(), number(clip_min), number(clip_max)});
  }
  conv.dtype = x.dtype;
  const std::array list = {static_cast<int32_t>(by_columns)};
  return Execute(formula.Finish(op::kIntegerProduct(conv, list), {&out, 1}));
}

}  // namespace

Status Quantize(Input x, Input scale, Input zero_point, Output out, Shape shape,
                Shape parameter_shape) {
  RETURN_IF_ERROR(RequireBytes(out));
  REQUIRE_TENSOR(x, DType::kFloat32, shape);
  REQUIRE_TENSOR(out, out.dtype(), shape);
  REQUIRE_BROADCAST(scale, DType::kFloat32, parameter_shape, shape);
  REQUIRE_TENSOR(zero_point, DType::kInt32, parameter_shape);
  return ExecuteMap(ops::QuantizeKernel(out.dtype()),
                    {x.As(shape), scale.As(parameter_shape), zero_point.As(parameter_shape)},
                    out.As(shape));
}

Status IntegerMatMul(Input a, Input b, OptionalInput a_zero_point, OptionalInput b_zero_points,
                     OptionalInput scales, OptionalInput bias, Output out,
                     const IntegerMatMulGeometry& geometry, Real clip_min, Real clip_max) {
  const auto& [batch, rows, depth, columns, transpose_b] = geometry;
  const Quantization quantization{a_zero_point, b_zero_points, scales, bias, clip_min, clip_max};
  RETURN_IF_ERROR(RequireBytes(a));
  RETURN_IF_ERROR(RequireBytes(b));
  REQUIRE_TENSOR(a, a.dtype(), batch, rows, depth);
  REQUIRE_TENSOR(b, b.dtype(), batch, depth, columns);
  REQUIRE_TENSOR(out, quantization.out_dtype(), batch, rows, columns);
  const ops::Convolution conv{.batch = static_cast<size_t>(batch),
                              .in_channels = static_cast<size_t>(depth),
                              .out_channels = static_cast<size_t>(columns),
                              .window = {.rows = {rows, rows, 1, 1, 1, 0}}};
  return ExecuteIntegers(
      conv, transpose_b, a.As({batch, rows, depth}),
      b.As({batch, transpose_b ? columns : depth, transpose_b ? depth : columns}), quantization,
      out.As({batch, rows, columns}));
}

Status IntegerConv2D(Input x, Input filter, OptionalInput x_zero_point,
                     OptionalInput filter_zero_points, OptionalInput scales, OptionalInput bias,
                     Output out, const IntegerConv2DGeometry& geometry, Real clip_min,
                     Real clip_max) {
  const auto& [batch, in_channels, out_channels, groups, window] = geometry;
  const Quantization quantization{x_zero_point, filter_zero_points, scales,
                                  bias,         clip_min,           clip_max};
  RETURN_IF_ERROR(RequireBytes(x));
  RETURN_IF_ERROR(RequireBytes(filter));
  REQUIRE(in_channels % groups == 0 && out_channels % groups == 0,
          "groups is {}, which does not divide in_channels {} and out_channels {}", groups,
          in_channels, out_channels);
  REQUIRE_TENSOR(x, x.dtype(), batch, window.in_h, window.in_w, in_channels);
  REQUIRE_TENSOR(filter, filter.dtype(), out_channels, window.filter_h, window.filter_w,
                 in_channels / groups);
  REQUIRE_TENSOR(out, quantization.out_dtype(), batch, window.out_h, window.out_w, out_channels);
  const ops::Convolution conv{.batch = static_cast<size_t>(batch),
                              .in_channels = static_cast<size_t>(in_channels),
                              .out_channels = static_cast<size_t>(out_channels),
                              .groups = static_cast<size_t>(groups),
                              .window = window.AsWindow()};
  const ImageShapes images(conv.window, batch, in_channels, out_channels);
  const int32_t depth = out_channels > 0 ? filter.count() / out_channels : 0;
  return ExecuteIntegers(conv, true, x.As(images.in()), filter.As({1, out_channels, depth}),
                         quantization, out.As(images.out()));
}

Status BlockMatMul(Input a, Input b, Input scales, OptionalInput zero_points, Output out,
                   const BlockMatMulGeometry& geometry) {
  const auto& [rows, depth, columns, block_size, bits] = geometry;
  RETURN_IF_ERROR(RequireBytes(b));
  REQUIRE(bits == 4 || bits == 8, "bits is {}, but must be 4 or 8", bits);
  // So that the bits of a block can be counted in 32.
  constexpr int32_t kMaxBlockSize = 1 << 24;
  REQUIRE(block_size % (32 / bits) == 0 && block_size <= kMaxBlockSize,
          "block_size is {}, but must be a multiple of {}, and at most {}", block_size, 32 / bits,
          kMaxBlockSize);
  const int32_t blocks = DivideRoundingUp(depth, block_size);
  const int32_t block_bytes = block_size / (8 / bits);
  REQUIRE_TENSOR(a, DType::kFloat32, rows, depth);
  REQUIRE_TENSOR(b, b.dtype(), columns, blocks, block_bytes);
  REQUIRE_TENSOR(scales, DType::kFloat32, columns, blocks);
  if (zero_points) REQUIRE_TENSOR(zero_points, b.dtype(), columns, blocks);
  REQUIRE_TENSOR(out, DType::kFloat32, rows, columns);
  const std::array shape = {columns, blocks};
  const auto size = [](int32_t value) { return static_cast<size_t>(value); };
  return Execute(op::kBlockProduct({size(rows), size(depth), size(columns), size(block_size),
                                    size(bits), b.dtype()}),
                 {a.As({rows, depth}), b.As({columns, blocks, block_bytes}),
                  scales.As(Shape(shape)), zero_points ? zero_points.As(Shape(shape)) : Operand()},
                 {out.As({rows, columns})});
}

}  // namespace kernels::api
