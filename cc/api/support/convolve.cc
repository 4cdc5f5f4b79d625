#include "cc/api/support/convolve.h"

#include <array>

#include "cc/api/support/images.h"

namespace kernels::api {
namespace {

// Those of the input, the filter and the output.
struct Shapes {
  explicit Shapes(const ops::Convolution& conv)
      : images(conv.window, conv.batch, conv.in_channels, conv.out_channels, conv.layout),
        filter{conv.window.planes.filter, conv.window.rows.filter, conv.window.columns.filter,
               static_cast<int32_t>(conv.groups > 0 ? conv.group_inputs() : 0),
               static_cast<int32_t>(conv.out_channels)} {}

  ImageShapes images;
  std::array<int32_t, 5> filter;
};

}  // namespace

Status Convolve(const ConvolutionOp& op, const ops::Convolution& conv, Input x, Input filter,
                const Fusion& fusion, Output out) {
  const Shapes shapes(conv);
  return ExecuteProduct(op(conv), x.As(shapes.images.in()), filter.As(Shape(shapes.filter)), fusion,
                        out.As(shapes.images.out()));
}

Status ConvolveTransposed(const ConvolutionOp& op, const ops::Convolution& conv, Input dy,
                          Input filter, Output grad) {
  const Shapes shapes(conv);
  return Execute(op(conv), {dy.As(shapes.images.out()), filter.As(Shape(shapes.filter))},
                 {grad.As(shapes.images.in())});
}

Status Correlate(const ConvolutionOp& op, const ops::Convolution& conv, Input x, Input dy,
                 Output grad) {
  const Shapes shapes(conv);
  return Execute(op(conv), {x.As(shapes.images.in()), dy.As(shapes.images.out())},
                 {grad.As(Shape(shapes.filter))});
}

}  // namespace kernels::api
