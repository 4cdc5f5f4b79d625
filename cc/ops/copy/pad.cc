#include "cc/ops/copy/pad.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "cc/ops/copy/strided_copy.h"

namespace kernels::ops {
namespace {

enum class Border : uint8_t { kConstant, kReflected, kSymmetric };

CopyLayout Interior(DType dtype, const Padding& padding) {
  CopyLayout layout(dtype);
  int32_t in_stride = 1;
  int32_t out_stride = 1;
  for (int32_t axis = padding.shape.rank() - 1; axis >= 0; --axis) {
    layout.Skip(0, padding.before[axis] * out_stride);
    layout.AddOuterAxis(padding.shape[axis], in_stride, out_stride);
    in_stride *= padding.shape[axis];
    out_stride *= padding.padded[axis];
  }
  return layout;
}

// One side of the border on one axis. It spans the padded extent of each axis inside that one, and
// the interior of each axis outside it, so the slabs cover the border once. Its source is a single
// element, or the output read backwards along the axis.
CopyLayout Slab(DType dtype, const Padding& padding, Border border, int32_t slab_axis,
                bool leading) {
  const int32_t thickness = leading ? padding.before[slab_axis] : padding.after(slab_axis);
  const int32_t begin = leading ? 0 : padding.before[slab_axis] + padding.shape[slab_axis];
  const int64_t skipped = border == Border::kReflected ? 1 : 0;
  const int64_t first_source = leading ? skipped + thickness + thickness - 1 : begin - 1 - skipped;
  CopyLayout layout(dtype);
  int32_t stride = 1;
  for (int32_t axis = padding.shape.rank() - 1; axis >= 0; --axis) {
    const int32_t from_stride = border == Border::kConstant ? 0 : stride;
    if (axis > slab_axis) {
      layout.AddOuterAxis(padding.padded[axis], from_stride, stride);
    } else if (axis == slab_axis) {
      layout.Skip(static_cast<ptrdiff_t>(first_source * from_stride), begin * stride);
      layout.AddOuterAxis(thickness, -from_stride, stride);
    } else {
      layout.Skip(padding.before[axis] * from_stride, padding.before[axis] * stride);
      layout.AddOuterAxis(padding.shape[axis], from_stride, stride);
    }
    stride *= padding.padded[axis];
  }
  return layout;
}

class Pad final : public Operator {
 public:
  Status Prepare(DType dtype, const Padding& padding, Border border, const void* constant) {
    DCHECK(padding.before.size() == padding.shape.size());
    DCHECK(padding.padded.size() == padding.shape.size());
    size_t slabs = 0;
    for (int32_t axis = 0; axis < padding.shape.rank(); ++axis) {
      slabs += std::min(padding.before[axis], 1) + std::min(padding.after(axis), 1);
    }
    RETURN_IF_ERROR(copies_.Allocate(1 + slabs));
    mirrored_ = border != Border::kConstant;
    if (!mirrored_) std::memcpy(&constant_, constant, SizeOf(dtype));

    Add(Interior(dtype, padding));
    // From the innermost axis outwards, so that a mirrored slab may copy those before it.
    for (int32_t axis = padding.shape.rank() - 1; axis >= 0; --axis) {
      if (padding.before[axis] > 0) Add(Slab(dtype, padding, border, axis, /*leading=*/true));
      if (padding.after(axis) > 0) Add(Slab(dtype, padding, border, axis, /*leading=*/false));
    }
    return Status::kOk;
  }

  void Run(const Arguments& arguments) const override {
    void* out = arguments.output<void>();
    copies_[0].Run(arguments.input<void>(), out);
    const void* border = mirrored_ ? out : static_cast<const void*>(&constant_);
    for (size_t i = 1; i < count_; ++i) copies_[i].Run(border, out);
  }

 private:
  void Add(const CopyLayout& layout) { std::construct_at(&copies_[count_++], layout); }

  // The interior, then the slabs.
  Buffer<StridedCopy> copies_;
  size_t count_ = 0;
  bool mirrored_;
  // Room for an element of any dtype.
  Complex constant_;
};

}  // namespace

OperatorPtr PreparePadWithConstant(DType dtype, const Padding& padding, const void* constant) {
  return Prepare<Pad>(dtype, padding, Border::kConstant, constant);
}

OperatorPtr PreparePadWithMirror(DType dtype, const Padding& padding, bool repeat_edge) {
  const void* no_constant = nullptr;
  return Prepare<Pad>(dtype, padding, repeat_edge ? Border::kSymmetric : Border::kReflected,
                      no_constant);
}

}  // namespace kernels::ops
