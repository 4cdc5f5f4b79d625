#include "cc/ops/conv/forward.h"

#include <algorithm>

#include "cc/ops/conv/patches.h"
#include "cc/ops/conv/winograd.h"
#include "cc/ops/gemm/matmul.h"
#include "cc/ops/gemm/product.h"
#include "cc/xnn/convolution.h"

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

// Patches copies the windows that cross the left or right edge, where XNNPACK points at each tap.
// So XNNPACK is about a tenth faster once windows are deep and a quarter of them cross an edge.
bool XnnpackPays(const Convolution& conv) {
  constexpr size_t kDeepPatch = 512;
  constexpr size_t kManyChannels = 16;
  const int64_t on_edges = conv.columns.out - conv.columns.Interior().size();
  return conv.is_planar() && xnn::Expresses(conv.rows) && xnn::Expresses(conv.columns) &&
         conv.patch_size() >= kDeepPatch && 4 * on_edges >= conv.columns.out &&
         std::min(conv.in_channels, conv.out_channels) >= kManyChannels;
}

Status ConvolveWithXnnpack(const Convolution& conv, const float* x, const Weights& filter,
                           const Epilogue& epilogue, float* out) {
  const size_t depth = conv.patch_size();
  const size_t channels = conv.out_channels;
  const auto write_filter = [&](float* to) {
    gemm::Transpose(filter.data, channels, depth, channels, to, depth);
  };
  RETURN_IF_ERROR(xnn::Convolve(
      {conv.batch, conv.in_channels, channels, conv.rows, conv.columns, *filter.source,
       filter.arrangement, write_filter, epilogue.bias(), epilogue.low(), epilogue.high()},
      x, out));
  epilogue.Activate(out, conv.batch * conv.out_pixels(), channels, 0, channels);
  return Status::kOk;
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
  if (dtype == DType::kFloat32 && XnnpackPays(conv)) {
    return ConvolveWithXnnpack(conv, x, filter, epilogue, out);
  }
  return MultiplyPatches(conv, dtype, x, filter, epilogue, out);
}

}  // namespace kernels::ops::conv
