#include "cc/api/copy.h"

#include <algorithm>
#include <array>
#include <bit>

#include "cc/api/support/element.h"
#include "cc/api/support/execute.h"
#include "cc/graph/action.h"
#include "cc/ops/copy/join.h"
#include "cc/ops/copy/pad.h"
#include "cc/ops/copy/slice.h"
#include "cc/ops/copy/transpose.h"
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
  return Execute(ops::PrepareSlice(x.dtype(), shape, slice_of), {x}, {out});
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

Status CopyPieces(ops::Direction direction, Tensor* whole, Tensors pieces, Size rows) {
  const auto width_of = [&](size_t i) { return pieces[i]->count / rows; };
  const bool joins = direction == ops::Direction::kJoin;
  return Execute(ops::PreparePieces(direction, whole->dtype, rows, pieces.size(), width_of),
                 joins ? pieces : Tensors(&whole, 1), joins ? Tensors(&whole, 1) : pieces,
                 [&](graph::Action& action) {
                   action.piece_rows = rows;
                   return Status::kOk;
                 });
}

}  // namespace

Status Transpose(Input x, Output out, Shape shape, Ints perm) {
  REQUIRE_TENSOR(x, x.dtype(), shape);
  REQUIRE_TENSOR(out, x.dtype(), shape);
  RETURN_IF_ERROR(RequirePermutation(perm, shape));
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PrepareTranspose(x.dtype(), shape, perm), std::array{x.handle()},
                 std::array{out.handle()}, [&](graph::Action& action) {
                   action.transposition = ops::AsTransposition(shape, perm);
                   return Status::kOk;
                 });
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
  return Execute(
      ops::PrepareDepthToSpace(x.dtype(), {batch, in_h, in_w, out_depth, block_size, layout}), {x},
      {out});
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
  Element constant{};
  RETURN_IF_ERROR(ToElement("constant_value", constant_value, x.dtype(), constant));
  if (out.count() == 0) return Status::kOk;
  const auto describe = [&](graph::Action& action) {
    action.padding_value = std::bit_cast<uint64_t>(constant);
    for (int32_t axis = 0; axis < shape.rank(); ++axis) {
      RETURN_IF_ERROR(action.padding.Append({before[axis], shape[axis], after[axis]}));
    }
    return Status::kOk;
  };
  return Execute(ops::PreparePadWithConstant(x.dtype(), {shape, before, after}, &constant),
                 std::array{x.handle()}, std::array{out.handle()}, describe);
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
  if (out.count() == 0) return Status::kOk;
  return Execute(ops::PreparePadWithMirror(x.dtype(), {shape, before, after}, repeat_edge), {x},
                 {out});
}

Status Concat(Inputs pieces, Output out, Size rows) {
  RETURN_IF_ERROR(RequirePieces(out, pieces, rows));
  if (out.count() == 0) return Status::kOk;
  return CopyPieces(ops::Direction::kJoin, out.handle(), pieces.handles(), rows);
}

Status SplitV(Input x, Outputs pieces, Size rows) {
  RETURN_IF_ERROR(RequirePieces(x, pieces, rows));
  if (x.count() == 0) return Status::kOk;
  return CopyPieces(ops::Direction::kSplit, x.handle(), pieces.handles(), rows);
}

}  // namespace kernels::api
