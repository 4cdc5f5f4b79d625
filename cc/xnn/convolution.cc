#include "cc/xnn/convolution.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "cc/runtime/memory.h"
#include "cc/runtime/operator_cache.h"
#include "cc/runtime/parallel.h"
#include "cc/xnn/library.h"

namespace kernels::xnn {
namespace {

// How far the last window reaches beyond the input; negative where it stops short.
int32_t Overhang(const WindowAxis& axis) {
  return axis.Input(axis.out - 1) + axis.span() - axis.in;
}

int32_t PadAfter(const WindowAxis& axis) { return std::max(Overhang(axis), 0); }

size_t FilterCount(const Convolution& conv) {
  return conv.in_channels * conv.out_channels * conv.rows.filter * conv.columns.filter;
}

// XNNPACK packs the bias with the filter, but the cache hears only of writes to the filter. So an
// operator remembers its bias, and is made anew for another.
class Operator {
 public:
  ~Operator() { Reset(); }

  Status Prepare(const Convolution& conv) {
    const size_t bias_bytes = conv.out_channels * sizeof(float);
    if (handle_ != nullptr && std::memcmp(bias_.data(), conv.bias, bias_bytes) == 0)
      return Status::kOk;
    Reset();
    Buffer<float> filter;
    RETURN_IF_ERROR(filter.Allocate(FilterCount(conv)));
    RETURN_IF_ERROR(bias_.Allocate(conv.out_channels));
    conv.write_filter(filter.data());
    std::memcpy(bias_.data(), conv.bias, bias_bytes);
    const WindowAxis& rows = conv.rows;
    const WindowAxis& columns = conv.columns;
    RETURN_IF_ERROR(Initialize());
    RETURN_IF_ERROR(Check(xnn_create_convolution2d_nhwc_f32(
        rows.pad, PadAfter(columns), PadAfter(rows), columns.pad, rows.filter, columns.filter,
        rows.stride, columns.stride, rows.dilation, columns.dilation, /*groups=*/1,
        conv.in_channels, conv.out_channels, conv.in_channels, conv.out_channels, filter.data(),
        conv.bias, conv.low, conv.high, XNN_FLAG_TRANSIENT_INDIRECTION_BUFFER, nullptr, nullptr,
        &handle_)));
    // XNNPACK reports success, with no operator, when it cannot allocate its row of zeros.
    return Check(handle_ != nullptr ? xnn_status_success : xnn_status_out_of_memory);
  }

  Status Run(const Convolution& conv, const float* x, float* out) const {
    pthreadpool* pool = PoolFor(
        SaturatingProduct(FilterCount(conv), conv.batch, conv.rows.out, conv.columns.out) / 6);
    size_t workspace_bytes = 0;
    size_t alignment = 0;
    RETURN_IF_ERROR(Check(xnn_reshape_convolution2d_nhwc_f32(handle_, conv.batch, conv.rows.in,
                                                             conv.columns.in, &workspace_bytes,
                                                             &alignment, nullptr, nullptr, pool)));
    Buffer<std::byte> workspace;
    RETURN_IF_ERROR(workspace.Allocate(workspace_bytes));
    RETURN_IF_ERROR(Check(xnn_setup_convolution2d_nhwc_f32(handle_, workspace.data(), x, out)));
    return Check(xnn_run_operator(handle_, pool));
  }

 private:
  void Reset() {
    if (handle_ != nullptr) xnn_delete_operator(std::exchange(handle_, nullptr));
  }

  xnn_operator_t handle_ = nullptr;
  Buffer<float> bias_;
};

CacheKey KeyOf(const Convolution& conv) {
  const WindowAxis& rows = conv.rows;
  const WindowAxis& columns = conv.columns;
  return {"xnn convolution",
          {conv.filter_arrangement, static_cast<int32_t>(conv.in_channels), rows.filter,
           rows.stride, rows.dilation, rows.pad, PadAfter(rows), columns.filter, columns.stride,
           columns.dilation, columns.pad, PadAfter(columns), std::bit_cast<int32_t>(conv.low),
           std::bit_cast<int32_t>(conv.high)}};
}

void Destroy(void* memory) {
  std::destroy_at(static_cast<Operator*>(memory));
  Free(memory);
}

}  // namespace

bool Expresses(const WindowAxis& axis) {
  return axis.dilation == 1 && Range{0, axis.filter}.contains(axis.pad) &&
         Overhang(axis) > -axis.stride && Overhang(axis) < axis.filter;
}

Status Convolve(const Convolution& conv, const float* x, float* out) {
  CacheLease lease;
  RETURN_IF_ERROR(lease.Acquire(conv.filter_source, KeyOf(conv), [&](CacheValue& value) {
    void* memory = Allocate(sizeof(Operator));
    if (memory == nullptr) return Status::kOutOfMemory;
    value = {new (memory) Operator, FilterCount(conv) * sizeof(float), Destroy};
    return Status::kOk;
  }));
  RETURN_IF_ERROR(lease.get<Operator>()->Prepare(conv));
  return lease.get<Operator>()->Run(conv, x, out);
}

}  // namespace kernels::xnn
