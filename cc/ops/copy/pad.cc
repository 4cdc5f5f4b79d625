#include "cc/ops/copy/pad.h"

#include "cc/base/function_ref.h"
#include "cc/ops/copy/strided_copy.h"

namespace kernels::ops {
namespace {

int32_t PaddedExtent(const Padding& padding, int32_t axis) {
  return padding.before[axis] + padding.shape[axis] + padding.after[axis];
}

void CopyInterior(DType dtype, const void* in, const Padding& padding, void* out) {
  StridedCopy copy(dtype, in, out);
  int32_t in_stride = 1;
  int32_t out_stride = 1;
  for (int32_t axis = padding.shape.rank() - 1; axis >= 0; --axis) {
    copy.Skip(0, padding.before[axis] * out_stride);
    copy.AddOuterAxis(padding.shape[axis], in_stride, out_stride);
    in_stride *= padding.shape[axis];
    out_stride *= PaddedExtent(padding, axis);
  }
  copy.Run();
}

// One side of the border on one axis. It spans the padded extent of each axis inside that one, and
// the interior of each axis outside it, so the slabs cover the border once.
struct Slab {
  int32_t axis;
  int32_t begin;
  int32_t thickness;
  bool leading;
};

// From the innermost axis outwards, so that a slab may copy those before it.
void ForEachSlab(const Padding& padding, FunctionRef<void(const Slab&)> visit) {
  for (int32_t axis = padding.shape.rank() - 1; axis >= 0; --axis) {
    const int32_t before = padding.before[axis];
    const int32_t after = padding.after[axis];
    if (before > 0) visit({axis, 0, before, true});
    if (after > 0) visit({axis, before + padding.shape[axis], after, false});
  }
}

// Writes a slab from one element, or, with `mirrored`, from `out` read backwards from the index
// `first_source` of the slab's axis.
void WriteSlab(StridedCopy& copy, const Padding& padding, const Slab& slab, bool mirrored,
               int32_t first_source) {
  int32_t stride = 1;
  for (int32_t axis = padding.shape.rank() - 1; axis >= 0; --axis) {
    const int32_t from_stride = mirrored ? stride : 0;
    if (axis > slab.axis) {
      copy.AddOuterAxis(PaddedExtent(padding, axis), from_stride, stride);
    } else if (axis == slab.axis) {
      copy.Skip(first_source * from_stride, slab.begin * stride);
      copy.AddOuterAxis(slab.thickness, -from_stride, stride);
    } else {
      copy.Skip(padding.before[axis] * from_stride, padding.before[axis] * stride);
      copy.AddOuterAxis(padding.shape[axis], from_stride, stride);
    }
    stride *= PaddedExtent(padding, axis);
  }
  copy.Run();
}

}  // namespace

void PadWithConstant(DType dtype, const void* in, const Padding& padding, const void* constant,
                     void* out) {
  if (padding.shape.count() > 0) CopyInterior(dtype, in, padding, out);
  ForEachSlab(padding, [&](const Slab& slab) {
    StridedCopy copy(dtype, constant, out);
    WriteSlab(copy, padding, slab, /*mirrored=*/false, 0);
  });
}

void PadWithMirror(DType dtype, const void* in, const Padding& padding, bool repeat_edge,
                   void* out) {
  CopyInterior(dtype, in, padding, out);
  const int32_t skipped = repeat_edge ? 0 : 1;
  ForEachSlab(padding, [&](const Slab& slab) {
    StridedCopy copy(dtype, out, out);
    WriteSlab(copy, padding, slab, /*mirrored=*/true,
              slab.leading ? 2 * slab.thickness - 1 + skipped : slab.begin - 1 - skipped);
  });
}

}  // namespace kernels::ops
