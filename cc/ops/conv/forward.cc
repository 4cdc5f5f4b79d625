#include "cc/ops/conv/forward.h"

#include "cc/ops/conv/patches.h"
#include "cc/ops/conv/winograd.h"
#include "cc/ops/gemm/matmul.h"
#include "cc/ops/gemm/product.h"

namespace kernels::ops::conv {
namespace {

bool IsPointwise(const Convolution& conv) {
  return conv.EveryAxis([](const WindowAxis& axis) {
    return axis.filter == 1 && axis.stride == 1 && axis.pad == 0 && axis.in == axis.out;
  });
}

Status MultiplyPatches(const Convolution& conv, DType dtype, const float* x, const Weights& filter,
                       const Epilogue& epilogue, float* out) {
  Patches patches(conv, x);
  PackedWeights packed;
  RETURN_IF_ERROR(patches.Prepare());
  RETURN_IF_ERROR(packed.Acquire(filter, conv.patch_size(), conv.out_channels));
  return gemm::Multiply(
      {.dtype = dtype,
       .rows = conv.batch * conv.out_pixels(),
       .segments = patches.segments(),
       .copies_rows = true,
       .locate_rows = [&](size_t, const gemm::RowRequest& request) { patches.Locate(request); },
       .right = packed.first(),
       .right_offset = [](size_t) { return size_t{0}; },
       .out = out},
      epilogue);
}

}  // namespace

Status Forward(const Convolution& conv, DType dtype, const float* x, const Weights& filter,
               const Epilogue& epilogue, float* out) {
  if (IsPointwise(conv)) {
    return MatMul({.dtype = dtype,
                   .a = x,
                   .b = filter,
                   .out = out,
                   .rows = conv.batch * conv.out_pixels(),
                   .depth = conv.in_channels,
                   .columns = conv.out_channels},
                  epilogue);
  }
  if (dtype == DType::kFloat32 && WinogradPays(conv)) {
    return Winograd(conv, x, filter, epilogue, out);
  }
  return MultiplyPatches(conv, dtype, x, filter, epilogue, out);
}

}  // namespace kernels::ops::conv
