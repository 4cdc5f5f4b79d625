#include "cc/api/copy.h"

#include <algorithm>
#include <array>
#include <bit>

#include "cc/api/support/dimensions.h"
#include "cc/api/support/element.h"
#include "cc/api/support/execute.h"
#include "cc/api/support/images.h"
#include "cc/ops/copy/slice.h"
#include "cc/runtime/small_buffer.h"

namespace kernels::api {
namespace {

Status RequireOnePerAxis(const char* name, Ints list, Shape shape) {
  REQUIRE(list.size() == shape.size(), "{} is {}, but must have an entry for each axis of shape {}",
          name, list, shape);
  return Status::kOk;
}

Status RequirePermutation(Ints perm, Shape shape) {
  RETURN_IF_ERROR(RequireOnePerAxis("perm", perm, shape));
  SmallBuffer<bool, 16> seen;
  RETURN_IF_ERROR(seen.Allocate(shape.rank()));
  std::fill_n(seen.data(), shape.rank(), false);
  for (const int32_t axis : perm) {
    REQUIRE(axis >= 0 && axis < shape.rank() && !seen.data()[axis],
            "perm is {}, but must name each axis once", perm);
    seen.data()[axis] = true;
  }
  return Status::kOk;
}

// Checks the slices against both tensors, and copies them.
Status CopySlices(Input x, Output out, Shape shape, FunctionRef<ops::AxisSlice(int32_t)> slice_of) {
  REQUIRE_TENSOR(x, x.dtype(), shape);
  int64_t selected = 1;
  for (int32_t axis = 0; axis < shape.rank(); ++axis) {
    const auto [begin, size, stride, repeats] = slice_of(axis);
    const int64_t last = begin + int64_t{size - 1} * stride;
    REQUIRE(size == 0 || (std::min<int64_t>(begin, last) >= 0 &&
                          std::max<int64_t>(begin, last) < shape[axis]),
            "begin {} and size {}, in strides of {}, leave axis {} of shape {}", begin, size,
            stride, axis, shape);
    selected = SaturatingProduct(selected, int64_t{size} * repeats);
  }
  REQUIRE_TENSOR(out, x.dtype(), selected);
  if (selected == 0) return Status::kOk;
  constexpr size_t kFields = ops::AxisSlice::kFields;
  Dimensions slices;
  Dimensions sliced;
  RETURN_IF_ERROR(slices.Generate(kFields * shape.size(), [&](size_t i) {
    return std::bit_cast<std::array<int32_t, kFields>>(slice_of(i / kFields))[i % kFields];
  }));
  RETURN_IF_ERROR(sliced.Generate(
      shape.size(), [&](size_t axis) { return slice_of(axis).size * slice_of(axis).repeats; }));
  return Execute(op::kSlice(slices.shape()), {x.As(shape)}, {out.As(sliced.shape())});
}

Status RequirePadding(Input x, Output out, Shape shape, Shape before, Shape after) {
  REQUIRE_TENSOR(x, x.dtype(), shape);
  RETURN_IF_ERROR(RequireOnePerAxis("before", before, shape));
  RETURN_IF_ERROR(RequireOnePerAxis("after", after, shape));
  int64_t padded = 1;
  for (int32_t axis = 0; axis < shape.rank(); ++axis) {
    padded = SaturatingProduct(padded, int64_t{before[axis]} + shape[axis] + after[axis]);
  }
  return out.Require(x.dtype(), "before + shape + after", {padded});
}

// `pad` lacks only its operands.
Status Pad(const graph::Step& pad, Input x, Output out, Shape shape, Shape after) {
  if (out.count() == 0) return Status::kOk;
  Dimensions padded;
  RETURN_IF_ERROR(
      padded.Generate(shape.size(), [&](size_t i) { return pad.list[i] + shape[i] + after[i]; }));
  return Execute(pad, {x.As(shape)}, {out.As(padded.shape())});
}

template <typename Pieces>
Status RequirePieces(const TensorArgument& whole, Pieces pieces, Size rows) {
  int64_t total = 0;
  for (size_t i = 0; i < pieces.size(); ++i) {
    const TensorArgument piece = pieces[i];
    RETURN_IF_ERROR(piece.RequireDType(whole.dtype()));
    REQUIRE(piece.count() == 0 || (rows > 0 && piece.count() % rows == 0),
            "rows is {}, which does not divide the {} elements of {}[{}]", rows, piece.count(),
            piece.name(), i);
    total += piece.count();
  }
  return whole.Require(whole.dtype(), "pieces_ids", {total});
}

Status CopyPieces(const graph::Op& op, const TensorArgument& whole, size_t pieces,
                  FunctionRef<TensorArgument(size_t)> piece_at, Size rows) {
  if (whole.count() == 0) return Status::kOk;
  const auto tensor_at = [&](size_t i) { return i < pieces ? piece_at(i) : whole; };
  Dimensions shapes;
  SmallBuffer<graph::Operand, 8> operands;
  RETURN_IF_ERROR(shapes.Generate(2 * pieces + 2, [&](size_t i) {
    return i % 2 == 0 ? rows : tensor_at(i / 2).count() / rows;
  }));
  RETURN_IF_ERROR(operands.Allocate(pieces + 1));
  for (size_t i = 0; i <= pieces; ++i)
    operands.data()[i] = tensor_at(i).As(shapes.shape().Axes(2 * i, 2 * i + 2));
  graph::Step step{
      .op = &op, .inputs = {operands.data(), pieces}, .outputs = {operands.data() + pieces, 1}};
  if (&op == &op::kSplit) std::swap(step.inputs, step.outputs);
  return Execute(step);
}

}  // namespace

Status Transpose(Input x, Output out, Shape shape, Ints perm) {
  REQUIRE_TENSOR(x, x.dtype(), shape);
  REQUIRE_TENSOR(out, x.dtype(), shape);
  RETURN_IF_ERROR(RequirePermutation(perm, shape));
  if (out.count() == 0) return Status::kOk;
  Dimensions permuted;
  RETURN_IF_ERROR(permuted.Generate(shape.size(), [&](size_t axis) { return shape[perm[axis]]; }));
  return Execute(op::kTranspose(perm), {x.As(shape)}, {out.As(permuted.shape())});
}

Status DepthToSpace(Input x, Output out, Size batch, Size in_h, Size in_w, Size depth,
                    Positive block_size, Layout layout) {
  const int64_t square = int64_t{block_size} * block_size;
  REQUIRE(square <= kMaxCount && depth % square == 0,
          "block_size is {}, whose square must fit 32 bits and divide depth {}", block_size, depth);
  REQUIRE_TENSOR(x, x.dtype(), batch, in_h, in_w, depth);
  REQUIRE_TENSOR(out, x.dtype(), batch, in_h, in_w, depth);
  const auto out_depth = static_cast<int32_t>(depth / square);
  if (out.count() == 0) return Status::kOk;
  const Window window{.rows = {.in = in_h, .out = in_h * block_size},
                      .columns = {.in = in_w, .out = in_w * block_size}};
  const ImageShapes shapes(window, batch, depth, out_depth, layout);
  return Execute(op::kDepthToSpace({block_size, layout}), {x.As(shapes.in())},
                 {out.As(shapes.out())});
}

Status Slice(Input x, Output out, Shape shape, Ints begin, Shape size) {
  RETURN_IF_ERROR(RequireOnePerAxis("begin", begin, shape));
  RETURN_IF_ERROR(RequireOnePerAxis("size", size, shape));
  return CopySlices(x, out, shape, [&](int32_t i) { return ops::AxisSlice{begin[i], size[i]}; });
}

Status StridedSlice(Input x, Output out, Shape shape, Ints begin, Shape size, Ints strides) {
  RETURN_IF_ERROR(RequireOnePerAxis("begin", begin, shape));
  RETURN_IF_ERROR(RequireOnePerAxis("size", size, shape));
  RETURN_IF_ERROR(RequireOnePerAxis("strides", strides, shape));
  return CopySlices(x, out, shape,
                    [&](int32_t i) { return ops::AxisSlice{begin[i], size[i], strides[i]}; });
}

Status Reverse(Input x, Output out, Shape shape, Ints reversed) {
  RETURN_IF_ERROR(RequireOnePerAxis("reversed", reversed, shape));
  return CopySlices(x, out, shape, [&](int32_t i) {
    return reversed[i] != 0 ? ops::AxisSlice{shape[i] - 1, shape[i], -1}
                            : ops::AxisSlice{0, shape[i]};
  });
}

Status Tile(Input x, Output out, Shape shape, Shape reps) {
  RETURN_IF_ERROR(RequireOnePerAxis("reps", reps, shape));
  REQUIRE_TENSOR(out, x.dtype(), shape, reps);
  return CopySlices(x, out, shape,
                    [&](int32_t i) { return ops::AxisSlice{0, shape[i], 1, reps[i]}; });
}

Status PadV2(Input x, Output out, Shape shape, Shape before, Shape after, Real constant_value) {
  RETURN_IF_ERROR(RequirePadding(x, out, shape, before, after));
  op::ElementBits constant = 0;
  RETURN_IF_ERROR(ToElement("constant_value", constant_value, x.dtype(), constant));
  return Pad(op::kPad(constant, before), x, out, shape, after);
}

Status MirrorPad(Input x, Output out, Shape shape, Shape before, Shape after, MirrorMode mode) {
  RETURN_IF_ERROR(RequirePadding(x, out, shape, before, after));
  const bool repeat_edge = mode == MirrorMode::kSymmetric;
  for (int32_t axis = 0; axis < shape.rank(); ++axis) {
    const int32_t image = std::max(shape[axis] - (repeat_edge ? 0 : 1), 0);
    REQUIRE(std::max(before[axis], after[axis]) <= image,
            "before is {} and after is {}, but axis {} of shape {} mirrors at most {}", before,
            after, axis, shape, image);
  }
  return Pad(op::kMirrorPad(repeat_edge, before), x, out, shape, after);
}

Status Concat(Inputs pieces, Output out, Size rows) {
  RETURN_IF_ERROR(RequirePieces(out, pieces, rows));
  return CopyPieces(op::kJoin, out, pieces.size(), [&](size_t i) { return pieces[i]; }, rows);
}

Status SplitV(Input x, Outputs pieces, Size rows) {
  RETURN_IF_ERROR(RequirePieces(x, pieces, rows));
  return CopyPieces(op::kSplit, x, pieces.size(), [&](size_t i) { return pieces[i]; }, rows);
}

}  // namespace kernels::api
