#include "cc/api/copy.h"

#include <algorithm>

#include "cc/api/support/element.h"
#include "cc/ops/copy/join.h"
#include "cc/ops/copy/pad.h"
#include "cc/ops/copy/slice.h"
#include "cc/ops/copy/transpose.h"

namespace kernels::api {
namespace {

Status RequireOnePerAxis(const char* name, Ints list, Shape shape) {
  REQUIRE(list.size() == shape.size(), "{} is {}, but must have an entry for each axis of shape {}",
          name, list, shape);
  return Status::kOk;
}

Status RequirePermutation(Ints perm, Shape shape) {
  RETURN_IF_ERROR(RequireOnePerAxis("perm", perm, shape));
  Buffer<bool> seen;
  RETURN_IF_ERROR(seen.Allocate(shape.rank()));
  std::fill_n(seen.data(), shape.rank(), false);
  for (const int32_t axis : perm) {
    REQUIRE(axis >= 0 && axis < shape.rank() && !seen[axis],
            "perm is {}, but must name each axis once", perm);
    seen[axis] = true;
  }
  return Status::kOk;
}

// Checks the selections against both tensors, and copies them.
Status CopySelection(Input x, Output out, Shape shape,
                     FunctionRef<ops::Selection(int32_t)> select) {
  REQUIRE_TENSOR(x, x.dtype(), shape);
  int64_t selected = 1;
  for (int32_t axis = 0; axis < shape.rank(); ++axis) {
    const auto [begin, size, stride, repeats] = select(axis);
    const int64_t last = begin + int64_t{size - 1} * stride;
    REQUIRE(size == 0 || (std::min<int64_t>(begin, last) >= 0 &&
                          std::max<int64_t>(begin, last) < shape[axis]),
            "begin {} and size {}, in strides of {}, leave axis {} of shape {}", begin, size,
            stride, axis, shape);
    selected = SaturatingProduct(selected, int64_t{size} * repeats);
  }
  REQUIRE_TENSOR(out, x.dtype(), selected);
  if (selected > 0) ops::Select(x.dtype(), x.data<void>(), shape, select, out.data<void>());
  return Status::kOk;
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

Status CopyPieces(const TensorArgument& whole, size_t piece_count,
                  FunctionRef<TensorArgument(size_t)> piece_at, Size rows,
                  ops::Direction direction) {
  int64_t total = 0;
  for (size_t i = 0; i < piece_count; ++i) {
    const TensorArgument piece = piece_at(i);
    RETURN_IF_ERROR(piece.RequireDType(whole.dtype()));
    REQUIRE(piece.count() == 0 || (rows > 0 && piece.count() % rows == 0),
            "rows is {}, which does not divide the {} elements of {}[{}]", rows, piece.count(),
            piece.name(), i);
    total += piece.count();
  }
  RETURN_IF_ERROR(whole.Require(whole.dtype(), "pieces_ids", {total}));
  const auto storage = [](const TensorArgument& argument) {
    return ops::Piece{argument.tensor().data, argument.count()};
  };
  ops::CopyPieces({whole.dtype(), static_cast<size_t>(rows), storage(whole), piece_count,
                   [&](size_t i) { return storage(piece_at(i)); }},
                  direction);
  return Status::kOk;
}

}  // namespace

Status Transpose(Input x, Output out, Shape shape, Ints perm) {
  REQUIRE_TENSOR(x, x.dtype(), shape);
  REQUIRE_TENSOR(out, x.dtype(), shape);
  RETURN_IF_ERROR(RequirePermutation(perm, shape));
  ops::Transpose(x.dtype(), x.data<void>(), shape, perm, out.data<void>());
  return Status::kOk;
}

Status DepthToSpace(Input x, Output out, Size batch, Size in_h, Size in_w, Size depth,
                    Positive block_size, Layout layout) {
  const int64_t square = int64_t{block_size} * block_size;
  REQUIRE(square <= kMaxCount && depth % square == 0,
          "block_size is {}, whose square must fit 32 bits and divide depth {}", block_size, depth);
  REQUIRE_TENSOR(x, x.dtype(), batch, in_h, in_w, depth);
  REQUIRE_TENSOR(out, x.dtype(), batch, in_h, in_w, depth);
  const auto out_depth = static_cast<int32_t>(depth / square);
  ops::DepthToSpace(x.dtype(), x.data<void>(), {batch, in_h, in_w, out_depth, block_size, layout},
                    out.data<void>());
  return Status::kOk;
}

Status Slice(Input x, Output out, Shape shape, Ints begin, Shape size) {
  RETURN_IF_ERROR(RequireOnePerAxis("begin", begin, shape));
  RETURN_IF_ERROR(RequireOnePerAxis("size", size, shape));
  return CopySelection(x, out, shape, [&](int32_t i) { return ops::Selection{begin[i], size[i]}; });
}

Status StridedSlice(Input x, Output out, Shape shape, Ints begin, Shape size, Ints strides) {
  RETURN_IF_ERROR(RequireOnePerAxis("begin", begin, shape));
  RETURN_IF_ERROR(RequireOnePerAxis("size", size, shape));
  RETURN_IF_ERROR(RequireOnePerAxis("strides", strides, shape));
  return CopySelection(x, out, shape,
                       [&](int32_t i) { return ops::Selection{begin[i], size[i], strides[i]}; });
}

Status Reverse(Input x, Output out, Shape shape, Ints reversed) {
  RETURN_IF_ERROR(RequireOnePerAxis("reversed", reversed, shape));
  return CopySelection(x, out, shape, [&](int32_t i) {
    return reversed[i] != 0 ? ops::Selection{shape[i] - 1, shape[i], -1}
                            : ops::Selection{0, shape[i]};
  });
}

Status Tile(Input x, Output out, Shape shape, Shape reps) {
  RETURN_IF_ERROR(RequireOnePerAxis("reps", reps, shape));
  REQUIRE_TENSOR(out, x.dtype(), shape, reps);
  return CopySelection(x, out, shape,
                       [&](int32_t i) { return ops::Selection{0, shape[i], 1, reps[i]}; });
}

Status PadV2(Input x, Output out, Shape shape, Shape before, Shape after, Real constant_value) {
  RETURN_IF_ERROR(RequirePadding(x, out, shape, before, after));
  Element constant{};
  RETURN_IF_ERROR(ToElement("constant_value", constant_value, x.dtype(), constant));
  if (out.count() == 0) return Status::kOk;
  ops::PadWithConstant(x.dtype(), x.data<void>(), {shape, before, after}, &constant,
                       out.data<void>());
  return Status::kOk;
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
  ops::PadWithMirror(x.dtype(), x.data<void>(), {shape, before, after}, repeat_edge,
                     out.data<void>());
  return Status::kOk;
}

Status Concat(Inputs pieces, Output out, Size rows) {
  return CopyPieces(
      out, pieces.size(), [&](size_t i) { return pieces[i]; }, rows, ops::Direction::kJoin);
}

Status SplitV(Input x, Outputs pieces, Size rows) {
  return CopyPieces(
      x, pieces.size(), [&](size_t i) { return pieces[i]; }, rows, ops::Direction::kSplit);
}

}  // namespace kernels::api
