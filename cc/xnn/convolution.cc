#include "cc/xnn/convolution.h"

#include <xnnpack.h>

#include <algorithm>
#include <limits>

#include "cc/base/check.h"
#include "cc/base/path_counter.h"
#include "cc/runtime/memory.h"

namespace kernels::xnn {
namespace {

// XNNPACK's allocations count among ours, and our blocks have all the alignment that it asks for.
// Nothing is reallocated, since the indirection buffer is in a workspace of ours.
constexpr xnn_allocator kAllocator = {
    .allocate = [](void*, size_t bytes) { return Allocate(bytes); },
    .reallocate = [](void*, void*, size_t) -> void* { return nullptr; },
    .deallocate = [](void*, void* memory) { Free(memory); },
    .aligned_allocate = [](void*, size_t, size_t bytes) { return Allocate(bytes); },
    .aligned_deallocate = [](void*, void* memory) { Free(memory); },
};

// How far the last window reaches beyond the input; negative where it stops short.
int32_t Overhang(const WindowAxis& axis) {
  return axis.Input(axis.out - 1) + axis.span() - axis.in;
}

}  // namespace

bool Expresses(const WindowAxis& axis) {
  return axis.dilation == 1 && Range{0, axis.filter}.contains(axis.pad) &&
         Overhang(axis) > -axis.stride && Overhang(axis) < axis.filter;
}

int32_t PadAfter(const WindowAxis& axis) { return std::max(Overhang(axis), 0); }

int64_t WorkspaceBytes(const Window& window) {
  // The pixels are rounded up to whole tiles, which have at most this many.
  constexpr int32_t kMaxTilePixels = 8;
  return SaturatingProduct(window.out_pixels() + kMaxTilePixels, window.taps(), sizeof(void*));
}

Convolution::~Convolution() {
  if (handle_ != nullptr) xnn_delete_operator(handle_);
}

Status Convolution::Create(const Window& window, size_t in_channels, size_t out_channels,
                           const float* filter) {
  constexpr float kUnbounded = std::numeric_limits<float>::infinity();
  const auto& [planes, rows, columns] = window;
  DCHECK(handle_ == nullptr && window.is_planar() && Expresses(rows) && Expresses(columns));
  // Only the first call does anything.
  xnn_initialize(&kAllocator);
  const xnn_status status = xnn_create_convolution2d_nhwc_f32(
      rows.pad, PadAfter(columns), PadAfter(rows), columns.pad, rows.filter, columns.filter,
      rows.stride, columns.stride, rows.dilation, columns.dilation, /*groups=*/1, in_channels,
      out_channels, in_channels, out_channels, filter, /*bias=*/nullptr, -kUnbounded, kUnbounded,
      XNN_FLAG_TRANSIENT_INDIRECTION_BUFFER, nullptr, nullptr, &handle_);
  DCHECK(status == xnn_status_success || status == xnn_status_out_of_memory);
  // XNNPACK reports success, with no operator, when it cannot allocate its row of zeros.
  if (status == xnn_status_success && handle_ != nullptr) return Status::kOk;
  COUNT_PATH("xnnpack/out of memory");
  return Status::kOutOfMemory;
}

void Convolution::Run(size_t batch, const Window& window, const float* x, float* out,
                      void* workspace) {
  size_t bytes = 0;
  size_t alignment = 0;
  const bool ran =
      xnn_reshape_convolution2d_nhwc_f32(handle_, batch, window.rows.in, window.columns.in, &bytes,
                                         &alignment, nullptr, nullptr,
                                         nullptr) == xnn_status_success &&
      xnn_setup_convolution2d_nhwc_f32(handle_, workspace, x, out) == xnn_status_success &&
      xnn_run_operator(handle_, nullptr) == xnn_status_success;
  DCHECK(ran && bytes <= WorkspaceBytes(window));
}

}  // namespace kernels::xnn
