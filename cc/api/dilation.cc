#include "cc/api/dilation.h"

#include "cc/ops/dilation/dilation.h"

namespace kernels::api {
namespace {

// Checks what all three share, then calls `op` with a Dilation of the right type. `result` is the
// tensor that has the output's shape.
template <typename Op>
Status WithDilation(Input x, Input filter, const TensorArgument& result, DType dtype, Size batch,
                    Size depth, const Window2D& window, const Op& op) {
  RETURN_IF_ERROR(x.RequireDType({DType::kFloat32, DType::kInt32}));
  REQUIRE_TENSOR(x, dtype, batch, window.in_h, window.in_w, depth);
  REQUIRE_TENSOR(filter, dtype, window.filter_h, window.filter_w, depth);
  REQUIRE_TENSOR(result, dtype, batch, window.out_h, window.out_w, depth);
  if (dtype == DType::kFloat32) {
    return op(ops::Dilation<float>{x.data(), filter.data(), batch, depth, window});
  }
  return op(
      ops::Dilation<int32_t>{x.data<int32_t>(), filter.data<int32_t>(), batch, depth, window});
}

}  // namespace

Status Dilation2D(Input x, Input filter, Output out, DType dtype, Size batch, Size depth,
                  const Window2D& window) {
  return WithDilation(x, filter, out, dtype, batch, depth, window,
                      [&]<typename T>(const ops::Dilation<T>& dilation) {
                        return ops::Dilate(dilation, out.data<T>());
                      });
}

Status Dilation2DBackpropInput(Input x, Input filter, Input dy, Output grad, DType dtype,
                               Size batch, Size depth, const Window2D& window) {
  return WithDilation(x, filter, dy, dtype, batch, depth, window,
                      [&]<typename T>(const ops::Dilation<T>& dilation) {
                        REQUIRE_TENSOR(grad, dtype, batch, window.in_h, window.in_w, depth);
                        return ops::DilationInputGradient(dilation, dy.data<T>(), grad.data<T>());
                      });
}

Status Dilation2DBackpropFilter(Input x, Input filter, Input dy, Output grad, DType dtype,
                                Size batch, Size depth, const Window2D& window) {
  return WithDilation(x, filter, dy, dtype, batch, depth, window,
                      [&]<typename T>(const ops::Dilation<T>& dilation) {
                        REQUIRE_TENSOR(grad, dtype, window.filter_h, window.filter_w, depth);
                        return ops::DilationFilterGradient(dilation, dy.data<T>(), grad.data<T>());
                      });
}

}  // namespace kernels::api
