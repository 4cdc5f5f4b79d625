// Each pass shortens one axis, by reducing blocks of a fixed length. The passes form a tree, so
// rounding errors grow with the logarithm of the length, and threads share the blocks without
// changing the result.
#include "cc/ops/reduce/reduce.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "cc/base/loop_nest.h"
#include "cc/ops/reduce/lines.h"
#include "cc/ops/reduce/reducers.h"
#include "cc/runtime/memory.h"
#include "cc/runtime/parallel.h"

namespace kernels::ops {
namespace {

// The loops of one operation on one type.
struct Reducer {
  size_t size;
  void (*rows)(const void* x, size_t rows, size_t length, void* out);
  void (*columns)(const void* x, size_t rows, size_t stride, size_t width, void* out, bool resume);
};

template <typename Op>
constexpr Reducer kReducer = {sizeof(typename Op::T), ReduceRows<Op>, ReduceColumns<Op>};

template <template <typename> typename Op>
const Reducer& OfNumbers(DType dtype) {
  return dtype == DType::kFloat32 ? kReducer<Op<float>> : kReducer<Op<int32_t>>;
}

const Reducer& ReducerFor(Reduction reduction, DType dtype) {
  switch (reduction) {
    case Reduction::kProduct:
      return OfNumbers<ProductOf>(dtype);
    case Reduction::kMax:
      return dtype == DType::kBool ? kReducer<MaximumOf<Bool>> : OfNumbers<MaximumOf>(dtype);
    case Reduction::kMin:
      return dtype == DType::kBool ? kReducer<MinimumOf<Bool>> : OfNumbers<MinimumOf>(dtype);
    default:
      return OfNumbers<SumOf>(dtype);
  }
}

// Rows narrower than this are laid side by side, kGroup at a time, to fill the vectors.
constexpr size_t kNarrow = 32;
constexpr size_t kGroup = 16;

// Each gives a running result 64 terms.
size_t BlockLength(size_t inner) {
  return inner == 1 ? 1024 : inner < kNarrow ? 256 * kGroup : 256;
}

void ReduceNarrow(const Reducer& reducer, const std::byte* x, size_t rows, size_t width,
                  void* out) {
  alignas(16) std::array<float, kGroup * kNarrow> partial;
  const size_t groups = rows / kGroup;
  const size_t wide = kGroup * width;
  reducer.columns(x, groups, wide, wide, partial.data(), false);
  reducer.columns(partial.data(), kGroup, width, width, out, false);
  reducer.columns(x + groups * wide * reducer.size, rows % kGroup, width, width, out, true);
}

// From [outer, length, inner] to [outer, blocks, inner].
void ReduceBlocks(const Reducer& reducer, const std::byte* x, Lines lines, size_t blocks,
                  std::byte* out) {
  const auto [outer, length, inner] = lines;
  const size_t size = reducer.size;
  if (inner == 1 && blocks == 1) {
    return ForEachBatch(outer, 4 + length / 4, [&](size_t first, size_t count) {
      reducer.rows(x + first * length * size, count, length, out + first * size);
    });
  }
  const size_t block_length = BlockLength(inner);
  const Cost column_cost = inner == 1 ? block_length / 4 : length / blocks;
  ForEachStrip(outer * blocks, inner, column_cost, [&](size_t slab, size_t column, size_t width) {
    const size_t first = slab % blocks * block_length;
    const size_t rows = std::min(block_length, length - first);
    const std::byte* from = x + ((slab / blocks * length + first) * inner + column) * size;
    std::byte* to = out + (slab * inner + column) * size;
    if (inner == 1) {
      reducer.rows(from, 1, rows, to);
    } else if (inner < kNarrow && rows >= 2 * kGroup) {
      ReduceNarrow(reducer, from, rows, inner, to);
    } else {
      reducer.columns(from, rows, inner, width, to, false);
    }
  });
}

// The axes that remain, innermost first. Kept and reduced ones start out in turn.
class Axes {
 public:
  Axes(Shape x_shape, Shape out_shape) {
    const auto nest = LoopNest<1>::Broadcast(x_shape, {out_shape});
    rank_ = nest.rank();
    for (int32_t i = 0; i < rank_; ++i) {
      axes_[i] = {static_cast<size_t>(nest.axis(i).extent), nest.axis(i).strides[0] == 0};
    }
  }

  // The longest axis still to reduce, since it leaves the least for later passes.
  int32_t Next() const {
    const auto to_do = [](const Axis& axis) { return axis.reduced ? axis.extent : 1; };
    const auto* longest = std::ranges::max_element(axes_.data(), axes_.data() + rank_, {}, to_do);
    return static_cast<int32_t>(longest - axes_.data());
  }

  Lines Along(int32_t axis) const {
    if (!axes_[axis].reduced) return {1, 1, Product(0, rank_)};
    return {Product(axis + 1, rank_), axes_[axis].extent, Product(0, axis)};
  }

  void Shorten(int32_t axis, size_t extent) { axes_[axis].extent = extent; }

 private:
  struct Axis {
    size_t extent;
    bool reduced;
  };

  size_t Product(int32_t begin, int32_t end) const {
    size_t product = 1;
    for (int32_t i = begin; i < end; ++i) product *= axes_[i].extent;
    return product;
  }

  std::array<Axis, 32> axes_;
  int32_t rank_;
};

Status RunPasses(const Reducer& reducer, const void* x, Axes axes, size_t out_count, void* out) {
  std::array<Buffer<std::byte>, 2> partials;
  for (size_t pass = 0; x != out; ++pass) {
    const int32_t axis = axes.Next();
    const Lines lines = axes.Along(axis);
    const size_t blocks = DivideRoundingUp(lines.length, BlockLength(lines.inner));
    const size_t count = lines.outer * blocks * lines.inner;
    void* to = out;
    if (count != out_count) {
      RETURN_IF_ERROR(partials[pass % 2].Allocate(count, reducer.size));
      to = partials[pass % 2].data();
    }
    ReduceBlocks(reducer, static_cast<const std::byte*>(x), lines, blocks,
                 static_cast<std::byte*>(to));
    axes.Shorten(axis, blocks);
    x = to;
  }
  return Status::kOk;
}

}  // namespace

Status Reduce(Reduction reduction, DType dtype, const void* x, Shape x_shape, void* out,
              Shape out_shape) {
  const auto out_count = static_cast<size_t>(out_shape.count());
  if (out_count == 0) return Status::kOk;
  const Reducer& reducer = ReducerFor(reduction, dtype);
  const size_t terms = static_cast<size_t>(x_shape.count()) / out_count;
  if (terms == 0) {
    reducer.columns(x, 0, 0, out_count, out, false);
  } else {
    RETURN_IF_ERROR(RunPasses(reducer, x, Axes(x_shape, out_shape), out_count, out));
  }
  if (reduction == Reduction::kMean) {
    auto* sums = static_cast<float*>(out);
    const auto divisor = static_cast<float>(terms);
    simd::Transform(out_count, sums, [=](simd::Vec<float> sum) { return sum / divisor; }, sums);
  }
  return Status::kOk;
}

}  // namespace kernels::ops
