// Resampling of [batch, height, width, channels] images. With `align_corners` the corner pixels of
// input and output coincide; with `half_pixel_centers` their outer edges do.
#pragma once

#include "cc/api/support/arguments.h"
#include "cc/base/resampling.h"

namespace kernels::api {

// Resizes float32 or int32 `images` to float32 by bilinear interpolation.
Status ResizeBilinear(Input images, Output out, const Resampling& sizes, Flag align_corners,
                      Flag half_pixel_centers);

// Resizes float32 or int32 `images` by copying the nearest pixel.
Status ResizeNearestNeighbor(Input images, Output out, const Resampling& sizes, Flag align_corners,
                             Flag half_pixel_centers);

// The gradient of ResizeBilinear, in float32.
Status ResizeBilinearGrad(Input dy, Output dx, const Resampling& sizes, Flag align_corners,
                          Flag half_pixel_centers);

// The gradient of ResizeNearestNeighbor, in float32.
Status ResizeNearestNeighborGrad(Input dy, Output dx, const Resampling& sizes, Flag align_corners,
                                 Flag half_pixel_centers);

// Cuts `box_count` float32 crops out of float32 or int32 `images`. A row of `boxes` is top, left,
// bottom and right, where 0 is the first pixel and 1 the last; int32 `box_indices` says of which
// image. An index beyond the batch gives zeros; a negative one, or a NaN coordinate, gives NaN.
Status CropAndResize(Input images, Input boxes, Input box_indices, Output out,
                     const Resampling& sizes, Size box_count, Interpolation method,
                     Real extrapolation_value);

// Warps float32 `images`. `transforms` holds a, b, c, d, e, f, g, h for each image, or once for
// all: output pixel (x, y) is read at (ax + by + c, dx + ey + f) / (gx + hy + 1).
Status Transform(Input images, Input transforms, Output out, const Resampling& sizes,
                 Interpolation interpolation, FillMode fill_mode, Real fill_value);

// Turns float32 `images` anticlockwise about a point given in pixels, copying the nearest pixel.
// `fill` holds the value of each channel beyond the edges.
Status RotateWithOffset(Input images, Input fill, Output out, const Resampling& sizes, Real sine,
                        Real cosine, Real center_x, Real center_y);

// Output i lies at input `(i + shift) * numerator / denominator + offset`.
struct AxisResampling {
  Real shift;
  Real numerator;
  Real denominator;
  Real offset;
  ResamplingFilter filter;
  Real stretch;
  Real cubic_a;
  Flag excludes_outside;
  Flag extrapolates;
  Real extrapolation_value;
};

// Resamples float32 of [outer, length, inner] to [outer, out_length, inner]. A `stretch` above 1
// widens a linear or cubic filter against aliasing. Taps beyond the ends take the last value, or
// with `excludes_outside` no part. With `extrapolates`, an output beyond them is
// `extrapolation_value`.
Status ResampleAxis(Input x, Output out, Size outer, Size length, Size inner, Size out_length,
                    const AxisResampling& resampling);

// Samples float32 `images` of [batch, ...sizes, channels], with one to three sizes, to [batch,
// points, channels]. `grid` has each point's coordinates, the innermost first, from -1 to 1 between
// the outer edges, or with `align_corners` between the centres of the corner pixels.
Status GridSample(Input images, Input grid, Output out, Size batch, Shape sizes, Size channels,
                  Size points, GridFilter filter, GridEdge edge, Flag align_corners);

// Divides each of `box_count` float32 `boxes` into bins, and gives the mean of `samples` by
// `samples` bilinear samples of each; with 0, of about one for each pixel. A box is left, top,
// right and bottom, in pixels once it is multiplied by `scale` and, with `half_pixel`, moved back
// by half of one. Refuses an int32 of `box_indices` that names no image.
Status RoiAlign(Input images, Input boxes, Input box_indices, Output out, const Resampling& sizes,
                Size box_count, Size samples, Real scale, Flag half_pixel);

}  // namespace kernels::api
